"""`tournament ask`: one question put to a council, in one of six modes."""
