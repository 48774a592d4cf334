CREATE INDEX by_customer ON orders USING btree (customer);
