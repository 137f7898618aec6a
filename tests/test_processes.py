"""Child processes."""

import os
import subprocess
import sys

import pytest

from ascend_opcheck.processes import on_one_processor


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_shared_processor_is_given_up_after_an_error_and_after_the_child_ends():
    allowed = os.sched_getaffinity(0)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        with pytest.raises(KeyError), on_one_processor(child.pid):
            assert len(os.sched_getaffinity(0)) == 1
            assert os.sched_getaffinity(child.pid) == os.sched_getaffinity(0)
            child.communicate()
            raise KeyError
        assert os.sched_getaffinity(0) == allowed
