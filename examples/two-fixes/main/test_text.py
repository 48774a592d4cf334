import unittest

from text import shorten


class ShortenTest(unittest.TestCase):
    def test_short_text_is_kept(self):
        self.assertEqual(shorten("hello", 8), "hello")

    def test_long_text_is_marked(self):
        self.assertTrue(shorten("hello world", 8).endswith("..."))
