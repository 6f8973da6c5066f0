"""A pytest plugin that writes the report described in protocol.ts."""

import json
import os
import re
import time

import pytest

HOOK_DIRECTORY = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
MAX_MESSAGE_LENGTH = 20000
INFORMATIONAL_FLAGS = {"--collect-only", "--co", "--version", "-V", "--help", "-h", "--fixtures", "--markers"}
TESTS_FAILED, NO_TESTS_COLLECTED = 1, 5

# A test may run pytest again in this process.
has_started = False


def remove_hook_variables():
    """Keeps the hooks out of runners that a test starts, and out of pytest-xdist workers."""
    preload_option = "--require " + json.dumps(os.path.join(HOOK_DIRECTORY, "preload.cjs"), ensure_ascii=False)
    values = {"FORMAN_STEP": "", "NODE_OPTIONS": os.environ.get("NODE_OPTIONS", "").replace(preload_option, "").strip()}
    for name in ("PATH", "PYTHONPATH"):
        entries = os.environ.get(name, "").split(os.pathsep)
        values[name] = os.pathsep.join(entry for entry in entries if not entry.startswith(HOOK_DIRECTORY + os.sep))
    for name, value in values.items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


def truncate_message(message):
    """Keeps the end. Cuts at whitespace, because the redaction does not recognize a part of a secret."""
    if len(message) <= MAX_MESSAGE_LENGTH:
        return message
    return re.sub(r"^\S+", "", message[-MAX_MESSAGE_LENGTH:])


def disable_early_exit(config):
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True


class Reporter:
    def __init__(self, config):
        self.config = config
        self.keeps_going = os.path.exists(os.path.join(HOOK_DIRECTORY, "keep-going"))
        name = "%d-%s" % (time.time() * 1000, os.urandom(6).hex())
        # Opened now, because tests may replace `open`.
        self.stream = open(os.path.join(HOOK_DIRECTORY, "reports", name), "w", encoding="utf-8", buffering=1)
        self.cases = {}
        self.paths = {}
        self.failure_count = 0

    def record_case(self, report, status):
        path, _, name = report.nodeid.partition("::")
        case = self.cases.setdefault(report.nodeid, {"name": name or None, "status": status})
        case["file"] = self.paths.get(report.nodeid) or os.path.join(str(self.config.rootdir), path)
        if status == "failed":
            self.failure_count += 1
            case.update(status=status, message=truncate_message(report.longreprtext))

    def pytest_itemcollected(self, item):
        # The node id has no usable path if the file is outside the root directory.
        self.paths[item.nodeid] = str(getattr(item, "path", None) or item.fspath)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config):
        disable_early_exit(config)

    def pytest_collectreport(self, report):
        if report.failed:
            self.record_case(report, "failed")

    def pytest_runtest_logreport(self, report):
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            self.record_case(report, report.outcome)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session, exitstatus):
        has_stopped_early = session.shouldstop or session.shouldfail or len(self.cases) < session.testscollected
        is_complete = exitstatus in (0, TESTS_FAILED, NO_TESTS_COLLECTED) and not has_stopped_early
        for record in list(self.cases.values()) + (["complete"] if is_complete else []):
            self.stream.write(json.dumps(record) + "\n")
        # pytest-cov counts a coverage threshold as one more failure.
        has_only_test_failures = session.exitstatus == TESTS_FAILED and 0 < session.testsfailed <= self.failure_count
        if self.keeps_going and is_complete and has_only_test_failures:
            session.exitstatus = 0


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config, args):
    global has_started
    if has_started or "PYTEST_XDIST_WORKER" in os.environ or INFORMATIONAL_FLAGS.intersection(args):
        return
    has_started = True
    remove_hook_variables()
    try:
        reporter = Reporter(early_config)
    except OSError:
        return
    early_config.add_cleanup(reporter.stream.close)
    early_config.pluginmanager.register(reporter)


def pytest_configure(config):
    # A pytest-xdist worker parses the options again, and leaves the report to its controller.
    if hasattr(config, "workerinput"):
        disable_early_exit(config)
