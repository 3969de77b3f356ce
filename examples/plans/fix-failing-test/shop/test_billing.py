import unittest

from billing import total


class Total(unittest.TestCase):
    def test_a_small_order_pays_shipping(self):
        self.assertEqual(total([1000, 500]), 1990)

    def test_a_large_order_ships_free(self):
        self.assertEqual(total([5000]), 5000)

    def test_a_discount_comes_off_the_goods(self):
        self.assertEqual(total([4000, 6000], percent=10), 9000)
