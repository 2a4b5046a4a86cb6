"""What the command tells someone who hunts a leak: it must be true, and say what to do next."""

import os
import signal

from harness import background, fleet
from harness.paths import JTALLY
from known_profiles import MIB, Builder, shop


def test_serve_names_only_the_flags_that_do_not_apply(jvm, tmp_path):
    with fleet.shop(jvm, "memory=16m") as app:
        flags = ["--memory=8m", "--cpu=5ms", "--http", fleet.free_port()]
        with background.start([JTALLY, "serve", app.pid, *flags], tmp_path) as serve:
            assert "already recording" in serve.stderr.readline()
            assert "--cpu 5ms does not apply" in serve.stderr.readline()
            assert "serving" in serve.stderr.readline()
            os.killpg(serve.pid, signal.SIGINT)
            assert background.finish(serve) == ("", "")


def test_survivors_have_no_peak(jtally, tmp_path):
    facts = {"live.collections": 3, "live.millis": 900, "live.peak_millis": 500}
    builder = Builder({"inuse_space": "bytes", "peak_space": "bytes"}, format=1, **facts)
    builder.add(["T", "f"], [MIB, 0], survived="2")
    builder.add(["T", "f"], [0, 2 * MIB])
    path = builder.save(tmp_path / "heap.pb.gz")
    assert "2.00 MiB at its peak" in jtally("report", path, "--view", "live").stdout
    survivors = jtally("report", path, "--view", "live", "--survived", 2).stdout
    assert "1.00 MiB after collection 3" in survivors and "peak" not in survivors


def test_a_page_is_not_taken_for_collapsed_stacks(jtally, tmp_path):
    jtally("report", shop().save(tmp_path / "shop.pb.gz"), "-o", "shop.html")
    assert "an HTML page" in jtally("report", "shop.html", status=1).stderr
