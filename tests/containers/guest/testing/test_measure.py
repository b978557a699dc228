import json
import os
import subprocess
import sys

SWITCHING = """\
from library import finish, start

def main():
    worker = start()
    finish(worker)
    return 2
"""
LIBRARY = """\
import greenlet

def wait():
    greenlet.getcurrent().parent.switch()

def start():
    worker = greenlet.greenlet(wait)
    worker.switch()
    return worker

def finish(worker):
    worker.switch()
"""
MEASURE = """
import json, os
from patchgate.containers.guest.testing.measure import Meter
meter = Meter(os.getcwd(), ["shop.py"], branches=["shop.py"])
import shop
shop.main()
print(json.dumps(meter.finish()["shop.py"]["arcs"]))
"""


def test_lines_after_a_switch_of_greenlets_are_measured(tmp_path):
    (tmp_path / "shop.py").write_text(SWITCHING)
    (tmp_path / "library.py").write_text(LIBRARY)
    environment = {**os.environ, "COVERAGE_CORE": "ctrace"}

    output = subprocess.check_output([sys.executable, "-c", MEASURE], cwd=tmp_path, env=environment)

    arcs = json.loads(output)
    assert [4, 5] in arcs
    assert [5, 6] in arcs


MEASURE_MANY = """
import json, os
from patchgate.containers.guest.testing.measure import Meter
meter = Meter(os.getcwd(), os.listdir(), branches=[])
import runner
runner.run(meter)
held = len(meter._collector.data)
print(json.dumps([held, meter.finish()]))
"""
RUNNER = """\
def run(meter):
    parts = [__import__(f"part{n}") for n in range(150)]
    for test in ("first", "second", "third"):
        meter.attribute_to(test)
    parts[0].work()
"""


def test_files_that_lay_idle_are_dropped_and_still_measured_later(tmp_path):
    (tmp_path / "runner.py").write_text(RUNNER)
    for number in range(150):
        (tmp_path / f"part{number}.py").write_text("def work():\n    return 1\n")

    output = subprocess.check_output([sys.executable, "-c", MEASURE_MANY], cwd=tmp_path)

    held, files = json.loads(output)
    assert held < 10
    assert int(files["part0.py"]["lines"]["third"], 16) == 1 << 2
    assert int(files["runner.py"]["lines"]["third"], 16) & 1 << 5
