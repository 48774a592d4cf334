CREATE INDEX by_customer ON orders USING brin (customer);
