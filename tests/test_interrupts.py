"""Ctrl-C stops each long call, and leaves the model as it was. The benchmarks time how soon."""

import faulthandler
import pickle
import signal
import sys
from _thread import interrupt_main
from threading import Timer

import pytest

from benches.demands import LONG_CALLS

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


class Interrupt(KeyboardInterrupt):
    """Unlike its parent, this does not end the test run."""


@pytest.fixture
def with_ctrl_c():
    """Gives a function that makes a call, while another thread presses Ctrl-C."""
    timer, earlier = Timer(0.03, interrupt_main), signal.getsignal(signal.SIGINT)

    def run(call, handler):
        signal.signal(signal.SIGINT, handler)
        timer.start()
        call()

    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)  # some calls never end
    yield run
    signal.signal(signal.SIGINT, lambda *_: None)
    timer.join()
    signal.signal(signal.SIGINT, earlier)
    faulthandler.cancel_dump_traceback_later()


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_the_call_and_keeps_the_model(name, with_ctrl_c):
    model, call = LONG_CALLS[name].ready()
    before, during = pickle.dumps(model), []

    def save_and_stop(*_):
        during.append(pickle.dumps(model))
        raise Interrupt

    with pytest.raises(Interrupt):
        with_ctrl_c(call, save_and_stop)
    assert during == [before]
    assert pickle.dumps(model) == before
