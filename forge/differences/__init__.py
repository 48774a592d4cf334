"""Finding the inputs on which candidates behave differently, and the checks that rulings become."""
