from threadpoolctl import threadpool_limits

from warmer.blas import _controller, serial_blas


def threads():
    return {library["num_threads"] for library in _controller().select(user_api="blas").info()}


def test_overlapping_users_leave_the_setting_as_they_found_it():
    with threadpool_limits(2):
        before = threads()
        first, second = serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
