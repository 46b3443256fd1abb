"""Headless Chromium, driven through its DevTools pipe: real key presses, and no driver to install."""

import itertools
import json
import os
import subprocess

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-sync",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--remote-debugging-pipe",
    "--window-size=1200,900",
]
KEY_CODES = {"Enter": 13, "Tab": 9, "Escape": 27, "ArrowDown": 40, "ArrowUp": 38}


class Browser:
    """`problems` collects the page's errors, and `requests` every address that it loads."""

    def __init__(self, program, profile):
        flags = [*FLAGS, "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium's sandbox refuses to run as root.
        # Chromium reads descriptor 3 and writes to 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1 </dev/null', "sh", program, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.numbers, self.unread, self.session = itertools.count(), b"", {}
        self.problems, self.requests = [], []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        self.process.communicate(timeout=30)  # Closing the pipe ends the browser.

    def _wait(self, wanted):
        while True:
            while b"\0" not in self.unread:
                more = self.process.stdout.read1()
                assert more, "Chromium has ended"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            message = json.loads(text)
            if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"):
                self.problems.append(message["params"])
            if message.get("method") == "Network.requestWillBeSent":
                self.requests.append(message["params"]["request"]["url"])
            if wanted in (message.get("id"), message.get("method")):
                return message

    def call(self, method, **params):
        number = next(self.numbers)
        self.process.stdin.write(
            json.dumps({"id": number, "method": method, "params": params, **self.session}).encode()
        )
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()
        return self._wait(number)["result"]

    def open(self, path):
        self.requests.clear()
        self.call("Page.navigate", url=path.as_uri())
        self._wait("Page.loadEventFired")

    def value(self, expression):
        """A JavaScript expression's value, once the page has drawn what was pending."""
        settled = f"new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => {expression})"
        return self.call("Runtime.evaluate", expression=settled, awaitPromise=True, returnByValue=True)["result"][
            "value"
        ]

    def press(self, *keys):
        """Named keys, or text to type."""
        for key in itertools.chain.from_iterable([key] if key in KEY_CODES else key for key in keys):
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            code = KEY_CODES.get(key, 0)
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)
        self.value("true")
