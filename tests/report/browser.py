"""Headless Chromium and Firefox, each driven by its own protocol: real key presses, and no driver to install."""

import base64
import itertools
import json
import os
import socket
import subprocess
import time

DESKTOP, PHONE = (1200, 900), (390, 740)
# Each named key's code in Chromium, and its character in WebDriver.
KEYS = {
    "Enter": (13, "\ue006"),
    "Tab": (9, "\ue004"),
    "Escape": (27, "\ue00c"),
    "ArrowDown": (40, "\ue015"),
    "ArrowUp": (38, "\ue013"),
}


class Browser:
    """`problems` collects the page's errors, and `requests` every address that it loads, where the browser tells."""

    def __init__(self):
        self.numbers, self.problems, self.requests = itertools.count(), [], []

    def value(self, expression):
        """A JavaScript expression's value, once the page has drawn what was pending."""
        return self._evaluate(
            f"new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => {expression})"
        )

    def press(self, *keys):
        """Named keys, or text to type."""
        self._press(list(itertools.chain.from_iterable([key] if key in KEYS else key for key in keys)))
        self.value("true")

    def click(self, element):
        """With the mouse, at the middle of what the JavaScript expression `element` gives."""
        self.value(f"({element}.scrollIntoView({{block: 'nearest'}}), true)")
        box = self.value(f"{element}.getClientRects()[0].toJSON()")
        self._click(round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2))
        self.value("true")

    def go(self, action):
        """Run JavaScript that changes the address, such as history.back()."""
        self.value(f"new Promise(done => {{ addEventListener('hashchange', () => done(true)); {action}; }})")

    def visit(self, state):
        self.go(f"location.hash = {json.dumps(state)}")

    def text(self, selector):
        return self.value(f"{shown(selector)}.textContent")

    def texts(self, selector):
        return self.value(f"{all_shown(selector)}.map(node => node.textContent)")

    def faults_of_layout(self):
        """The words and figures that are split over lines, clipped, or past the window's edge."""
        return self.value(f"""{all_shown("bdi, .figure, .value, .own")}.filter(node => {{
            const range = document.createRange();
            range.selectNodeContents(node);
            const text = range.getBoundingClientRect();
            const cell = node.closest("th, td, li, p, h2, h3, div").getBoundingClientRect();
            const lines = new Set([...range.getClientRects()].map(box => Math.round(box.bottom / 12)));
            const broken = lines.size > 1 && !/[ <&-]/.test(node.textContent);
            return broken || text.right > Math.min(cell.right + 9, document.documentElement.clientWidth);
        }}).map(node => node.textContent)""")


def all_shown(selector):
    """JavaScript for the elements of the view that is shown."""
    return f"[...document.querySelector('main > section:not([hidden])').querySelectorAll({json.dumps(selector)})]"


def shown(selector, place=0):
    return f"{all_shown(selector)}.at({place})"


class Chromium(Browser):
    FLAGS = (
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-sync",
        "--disable-component-update",
        "--disable-dev-shm-usage",
        "--remote-debugging-pipe",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    )

    def __init__(self, program, profile):
        super().__init__()
        flags = [*self.FLAGS, f"--user-data-dir={profile}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium's sandbox refuses to run as root.
        # Chromium reads descriptor 3 and writes to 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1 </dev/null', "sh", program, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.session = b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(*DESKTOP)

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
        message = {"id": number, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        return self._wait(number)["result"]

    def open(self, path):
        self.requests.clear()
        self.call("Page.navigate", url=path.as_uri())
        self._wait("Page.loadEventFired")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def printed(self):
        """A PDF on Letter paper."""
        return base64.b64decode(self.call("Page.printToPDF")["data"])

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot", captureBeyondViewport=True)["data"])

    def _evaluate(self, promise):
        answer = self.call("Runtime.evaluate", expression=promise, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def _press(self, keys):
        for key in keys:
            code, text = (KEYS[key][0], "\r" if key == "Enter" else "") if key in KEYS else (0, key)
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def _click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)


class Firefox(Browser):
    """Through Marionette, on a local port that Firefox picks and writes into its profile."""

    def __init__(self, program, profile):
        super().__init__()
        # The toolbar would keep the window wider than a phone.
        (profile / "chrome").mkdir(parents=True)
        (profile / "chrome/userChrome.css").write_text("* { min-width: 0 !important; }")
        preferences = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}
        preferences["toolkit.legacyUserProfileCustomizations.stylesheets"] = True
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
        (profile / "user.js").write_text("".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port = profile / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            assert self.process.poll() is None, "Firefox has ended"
            time.sleep(0.1)
        self.socket = socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=120)
        self.stream = self.socket.makefile("rb")
        self._receive()
        self.call("NewSession")
        self.resize(*DESKTOP)

    def close(self):
        self.stream.close()
        self.socket.close()
        self.process.terminate()
        self.process.wait(timeout=30)

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, next(self.numbers), f"WebDriver:{command}", parameters]).encode()
        self.socket.sendall(b"%d:%b" % (len(message), message))
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def open(self, path):
        self.call("Navigate", url=path.as_uri())
        self.value("(window.errors = [], addEventListener('error', event => errors.push(event.message)))")

    def resize(self, width, height):
        self.call("SetWindowRect", width=width, height=height)

    def printed(self):
        return base64.b64decode(self.call("Print")["value"])

    def screenshot(self):
        return base64.b64decode(self.call("TakeScreenshot", full=True)["value"])

    def _evaluate(self, promise):
        script = f"return {promise}.then(value => [value, window.errors?.splice(0) ?? []])"
        value, errors = self.call("ExecuteScript", script=script, args=[])["value"]
        self.problems += errors
        return value

    def _press(self, keys):
        typed = (KEYS[key][1] if key in KEYS else key for key in keys)
        actions = [{"type": kind, "value": key} for key in typed for kind in ("keyDown", "keyUp")]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def _click(self, x, y):
        actions = [{"type": "pointerMove", "x": x, "y": y}]
        actions += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])
