from kb.breaker import Breaker


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def test_a_failure_keeps_calls_away_until_the_cooldown_ends():
    clock = Clock()
    breaker = Breaker(30, clock)
    assert breaker.allows()
    breaker.failed()
    clock.now = 29
    assert breaker.is_open
    assert not breaker.allows()


def test_one_call_tries_after_the_cooldown_and_its_success_lets_all_through():
    clock = Clock()
    breaker = Breaker(30, clock)
    breaker.failed()
    clock.now = 30
    assert [breaker.allows(), breaker.allows()] == [True, False]
    breaker.succeeded()
    assert [breaker.allows(), breaker.allows(), breaker.is_open] == [True, True, False]


def test_a_trial_that_never_reports_is_repeated():
    clock = Clock()
    breaker = Breaker(30, clock)
    breaker.failed()
    clock.now = 30
    assert breaker.allows()
    clock.now = 60
    assert breaker.allows()
