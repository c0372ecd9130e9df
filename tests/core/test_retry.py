import pytest

from donegate.core.retry import Retry, backoff
from donegate.errors import Unavailable


def failing(*codes):
    left = list(codes)

    async def operation():
        if left:
            raise Unavailable("down", code=left.pop(0))
        return "done"

    return operation


def test_backoff_doubles_up_to_its_limit():
    assert [backoff(1, failures, 5) for failures in (0, 1, 2, 3, 10_000)] == [1, 2, 4, 5, 5]


async def test_call_returns_the_first_success():
    assert await Retry(attempts=3).call(failing("a", "b"), Unavailable) == "done"


@pytest.mark.parametrize(("limit", "last"), [({"attempts": 2}, "b"), ({"timeout": 0}, "a")])
async def test_call_raises_the_last_error_at_the_limit(limit, last):
    with pytest.raises(Unavailable) as raised:
        await Retry(**limit).call(failing("a", "b", "c"), Unavailable)
    assert raised.value.code == last


async def test_call_raises_an_error_that_does_not_match():
    with pytest.raises(Unavailable) as raised:
        await Retry().call(failing("a", "b"), Unavailable, lambda error: error.code == "a")
    assert raised.value.code == "b"


async def test_until_gives_up_and_reset_starts_again():
    answers = [False, False, False, True]

    async def condition():
        return answers.pop(0)

    retry = Retry(attempts=2)
    assert not await retry.until(condition)
    retry.reset()
    assert await retry.until(condition)
