//! Headless Chromium, driven through the DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --window-size=1600,1000 --disable-gpu \
    --disable-quic --no-first-run --disable-background-networking --disable-component-update \
    --disable-sync";

/// Resolves once the page has been drawn again.
const DRAWN: &str = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    last_id: u64,
    /// What the page did of its own accord, such as throwing or fetching.
    events: Vec<Value>,
    _folder: TempDir,
}

impl Browser {
    /// Opens a page with this content.
    pub fn open(html: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        // Chromium reads commands from descriptor 3, and replies on 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >&2"#, "sh"])
            .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let page = folder.path().join("page.html");
        std::fs::write(&page, html).unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut this = Self {
            process,
            replies,
            session: Value::Null,
            last_id: 0,
            events: Vec::new(),
            _folder: folder,
        };

        let target = this.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        this.session = this.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Page", "Runtime", "Network"] {
            this.call(&format!("{domain}.enable"), json!({}));
        }
        this.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        while this.evaluate("location.protocol + document.readyState") != "file:complete" {}
        this.evaluate(DRAWN);
        this
    }

    fn send(&mut self, method: &str, parameters: Value) -> std::io::Result<()> {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": parameters });
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{command}\0")
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        const GONE: &str = "Chromium has ended; is `chromium` on PATH?";
        self.send(method, parameters).expect(GONE);
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect(GONE);
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            let is_bad = ["Runtime.exceptionThrown", "Page.javascriptDialogOpening"];
            assert!(!is_bad.iter().any(|&it| message["method"] == it), "{message}");
            self.events.push(message);
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let parameters =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", parameters);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    /// The text of each element that `selector` matches and that is shown.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = format!("{}.map(it => it.textContent)", shown(selector));
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    /// Clicks with the mouse on the first such element that contains `text`.
    pub fn click(&mut self, selector: &str, text: &str) {
        let point = self.evaluate(&format!(
            "{{ const it = {}.find(it => it.textContent.includes({}));
                it.scrollIntoView({{ block: 'nearest' }});
                const box = it.getBoundingClientRect();
                [box.x + 5, box.y + box.height / 2] }}",
            shown(selector),
            json!(text),
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
        self.evaluate(DRAWN);
    }

    /// Types `text` where the focus is, and presses Enter.
    pub fn enter(&mut self, text: &str) {
        self.call("Input.insertText", json!({ "text": text }));
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": "Enter" }));
        self.evaluate(DRAWN);
    }

    /// How many resources were asked for, the page itself included.
    pub fn requests(&self) -> usize {
        self.events.iter().filter(|event| event["method"] == "Network.requestWillBeSent").count()
    }
}

fn shown(selector: &str) -> String {
    format!(
        "[...document.querySelectorAll({})].filter(it => it.checkVisibility())",
        json!(selector)
    )
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium must be done with its profile before the folder is removed.
        self.session = Value::Null;
        _ = self.send("Browser.close", json!({}));
        _ = self.process.wait();
    }
}
