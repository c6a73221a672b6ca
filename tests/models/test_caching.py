from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from salexp.models.caching import cached


def test_threads_work_on_different_keys_at_once_and_on_each_key_once():
    meeting, computed = Barrier(2), []

    @cached(lambda key: key)
    def square(key):
        computed.append(key)
        meeting.wait(timeout=20)  # breaks unless the other key is being worked on too
        return key**2

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(square, [2, 2, 3, 3])) == [4, 4, 9, 9]
    assert sorted(computed) == [2, 3]
