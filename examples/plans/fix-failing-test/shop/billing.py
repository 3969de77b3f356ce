"""What an order costs, in cents."""

FREE_SHIPPING_FROM = 5000
SHIPPING = 490


def discounted(cents: int, percent: int) -> int:
    return cents * (100 - percent) // 100


def total(prices: list[int], percent: int = 0) -> int:
    goods = sum(discounted(price, percent) for price in prices)
    shipping = 0 if goods >= FREE_SHIPPING_FROM else SHIPPING
    return discounted(goods, percent) + shipping
