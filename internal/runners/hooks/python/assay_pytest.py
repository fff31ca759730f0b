"""Records pytest. Under xdist, only the controller does, which hears of every test."""

import fnmatch
import gc
import os
import signal
import traceback
from types import ModuleType
from typing import Dict, Iterator, List, Optional, Set, Tuple

from assay_report import Report, enter_scope, recording
from pluggy import HookimplMarker

hook = HookimplMarker("pytest")
INTERRUPTED, TESTS_FAILED = 2, 1
# Nearly all that is made while tests are collected stays, and looking for garbage in it takes up to a quarter of that time.
RARE_GARBAGE_COLLECTION = 200_000


def attach(module: ModuleType) -> None:
    get_config = module.get_config

    def get_recorded_config(*args: object, **kwargs: object) -> "pytest.Config":
        config = get_config(*args, **kwargs)
        if recording():
            config.pluginmanager.register(Recorder(config), "assay")
        return config

    module.get_config = get_recorded_config


class Recorder:
    def __init__(self, config: "pytest.Config") -> None:
        self.config = config
        self.report = Report("pytest")
        self.files: Dict[str, str] = {}
        self.outcomes: Dict[str, Tuple[str, str]] = {}
        self.would_have_stopped = False
        self.collection_failed = False
        config.add_cleanup(self.report.close)
        self.usual_threshold = gc.get_threshold()[0]
        gc.set_threshold(self.usual_threshold and RARE_GARBAGE_COLLECTION)
        config.add_cleanup(self.restore_threshold)

    def restore_threshold(self) -> None:
        if gc.get_threshold()[0] == RARE_GARBAGE_COLLECTION:
            gc.collect(0)  # or its warnings would be the first test's
            gc.set_threshold(self.usual_threshold)

    def pytest_collection_finish(self) -> None:
        self.restore_threshold()

    def locate(self, nodeid: str) -> Tuple[str, str]:
        file, _, name = nodeid.partition("::")
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        return self.files.get(nodeid) or os.path.normpath(os.path.join(str(root), file)), name or os.path.basename(file)

    def scope_of(self, nodeid: str) -> Tuple[str, str]:
        file, name = self.locate(nodeid)
        return file, name.partition("[")[0]

    def add_broken(self, path: str, output: str) -> None:
        """A folder that cannot be collected takes all of its test files with it."""
        patterns = self.config.getini("python_files")
        skipped = self.config.getini("norecursedirs")
        files = []
        for folder, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not any(fnmatch.fnmatch(name, p) for p in skipped)]
            files += [os.path.join(folder, name) for name in names if any(fnmatch.fnmatch(name, p) for p in patterns)]
        for file in files or [path]:
            self.report.add(file, "", "broken", output)

    @hook(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        self.config._inicache["cache_dir"] = os.path.join(self.report.folder, "cache")
        failure = (yield).excinfo
        if failure and hasattr(failure[1], "path"):
            self.add_broken(os.path.dirname(str(failure[1].path)), "".join(traceback.format_exception(*failure)))

    @hook(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        self.config._inicache.pop("cache_dir", None)  # it is in use by now, and would show in the header
        options = self.config.option
        self.would_have_stopped = not options.continue_on_collection_errors and not self.config.pluginmanager.hasplugin("dsession")
        options.continue_on_collection_errors = True
        options.maxfail = int("ASSAY_FAIL_FAST" in os.environ)  # otherwise one old failure would hide every test after it

    def pytest_sessionfinish(self, session: "pytest.Session") -> None:
        if self.would_have_stopped and self.collection_failed and session.exitstatus == TESTS_FAILED:
            session.exitstatus = INTERRUPTED

    def pytest_collectstart(self, collector: "pytest.Collector") -> None:
        self.files[collector.nodeid] = str(getattr(collector, "path", None) or collector.fspath)

    def pytest_itemcollected(self, item: "pytest.Item") -> None:
        self.files[item.nodeid] = str(getattr(item, "path", None) or item.fspath)

    def pytest_collectreport(self, report: "pytest.CollectReport") -> None:
        if report.failed:
            self.collection_failed = True
            self.add_broken(self.locate(report.nodeid)[0], report.longreprtext)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.report.add(*self.locate(nodeid), "unfinished")
        enter_scope(*self.scope_of(nodeid))

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        if report.outcome == "rerun":  # a later try speaks for the test
            return
        if report.failed:
            died = report.when == "???"  # xdist's word for a worker that crashed
            output = report.capstdout[-1024:] + report.longreprtext
            self.report.add(*self.locate(report.nodeid), "unfinished" if died else "failed", output)
        elif hasattr(report, "context"):  # a subtest, which speaks for its test only by failing
            return
        elif report.skipped:
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else getattr(report, "wasxfail", "")
            self.outcomes[report.nodeid] = "skipped", reason
        elif report.when == "call":
            self.outcomes[report.nodeid] = "passed", ""

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        enter_scope()
        self.report.add(*self.locate(nodeid), *self.outcomes.pop(nodeid, ("skipped", "")))

    @hook(tryfirst=True)
    def pytest_runtestloop(self, session: "pytest.Session") -> Optional[bool]:
        """Runs each trial in a fork, so that the tests are collected once for all."""
        folder = os.environ.pop("ASSAY_TRIALS", None)
        if folder is None or not session.items:
            return None
        trials: Dict[Tuple[str, ...], Set[Tuple[str, str]]] = {}
        with open(os.path.join(folder, "plan"), encoding="utf-8") as plan:
            for line in plan:
                *trial, file, tests = line.rstrip("\n").split("\t")
                trials.setdefault(tuple(trial), set()).update((file, test) for test in tests.split("|"))
        scopes = [(item, self.scope_of(item.nodeid)) for item in session.items]
        self.config.option.tbstyle = "native"  # the others parse the source of every frame
        gc.freeze()
        for (number, fault, seconds, fast), wanted in trials.items():
            child = os.fork()
            if child == 0:
                try:
                    os.setpgid(0, 0)
                    os.environ["ASSAY_FAULT"] = fault
                    self.report = Report("pytest", os.path.join(folder, number))
                    self.run_trial(session, [item for item, scope in scopes if scope in wanted], fast == "true")
                finally:
                    os._exit(0)
            signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
            signal.alarm(int(seconds))
            os.waitpid(child, 0)
            signal.alarm(0)
            try:
                os.killpg(child, signal.SIGKILL)
            except OSError:
                pass
        return True

    def run_trial(self, session: "pytest.Session", items: List["pytest.Item"], fails_fast: bool) -> None:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        for item, following in zip(items, items[1:] + [None]):
            self.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if fails_fast and session.testsfailed:
                break
