//! A model on the loopback interface that follows a script, in the wire formats of the four clients.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

/// What the model does with one request.
#[derive(Clone, Copy)]
pub enum Step {
    Say(&'static str),
    Run(&'static str),
    /// Reads a file with the client's own tool. Codex has none, and patches the file's first line, `old`.
    Open(&'static str),
    /// Never answers.
    Hang,
}

#[derive(Default)]
struct Play {
    steps: VecDeque<Step>,
    /// The requests that were turns of the conversation.
    heard: Vec<String>,
    served: usize,
    hanging: Vec<Request>,
}

pub struct Model {
    pub url: String,
    play: Arc<Mutex<Play>>,
}

enum Reply {
    Text(&'static str),
    Call {
        tool: &'static str,
        arguments: Value,
    },
}

impl Model {
    pub fn serve() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.server_addr());
        let play = Arc::new(Mutex::new(Play::default()));
        let shared = Arc::clone(&play);
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                shared.lock().unwrap().serve(request);
            }
        });
        Self { url, play }
    }

    /// Begins another script, and forgets what was heard.
    pub fn follow(&self, steps: &[Step]) {
        let mut play = self.play.lock().unwrap();
        play.steps = steps.iter().copied().collect();
        play.heard.clear();
    }

    pub fn heard(&self) -> Vec<String> {
        self.play.lock().unwrap().heard.clone()
    }

    pub fn is_hanging(&self) -> bool {
        !self.play.lock().unwrap().hanging.is_empty()
    }
}

impl Play {
    fn serve(&mut self, mut request: Request) {
        let path = request.url().split('?').next().unwrap().to_owned();
        let Ok(body) = serde_json::from_reader::<_, Value>(request.as_reader()) else {
            let _ = request.respond(Response::empty(404));
            return;
        };
        let Some(reply) = self.reply_to(&body) else {
            self.hanging.push(request);
            return;
        };
        self.served += 1;
        let id = format!("id_{}", self.served);
        let mut kind = "text/event-stream";
        let text = match path.rsplit(['/', ':']).next().unwrap() {
            "messages" => events(&anthropic(&id, reply)),
            "responses" => events(&responses(&id, reply)),
            "completions" => events(&[completion(&id, reply)]) + "data: [DONE]\n\n",
            "streamGenerateContent" => events(&[gemini(reply)]),
            other => {
                kind = "application/json";
                match other {
                    "generateContent" => gemini(reply).to_string(),
                    _ => json!({"input_tokens": 100, "totalTokens": 100}).to_string(),
                }
            }
        };
        let header = Header::from_bytes("content-type", kind).unwrap();
        let _ = request.respond(Response::from_string(text).with_header(header));
    }

    /// A request that offers no shell is for a title or a summary, and takes no step.
    fn reply_to(&mut self, body: &Value) -> Option<Reply> {
        let tools = body["tools"].to_string();
        let mut shells = ["Bash", "bash", "exec_command", "run_shell_command"].into_iter();
        let Some(tool) = shells.find(|name| tools.contains(&format!("\"name\":\"{name}\""))) else {
            return Some(Reply::Text("<state_snapshot>A summary.</state_snapshot>"));
        };
        self.heard.push(body.to_string());
        match self
            .steps
            .pop_front()
            .unwrap_or(Step::Say("Nothing to add."))
        {
            Step::Hang => None,
            Step::Say(text) => Some(Reply::Text(text)),
            Step::Open(file) => {
                let patch = format!(
                    "apply_patch <<'E'\n*** Begin Patch\n*** Update File: {file}\n@@\n-old\n+new\n*** End Patch\nE"
                );
                let (tool, arguments) = match tool {
                    "Bash" => ("Read", json!({"file_path": file})),
                    "bash" => ("view", json!({"path": file})),
                    "run_shell_command" => ("read_file", json!({"file_path": file})),
                    _ => (tool, json!({"cmd": patch})),
                };
                Some(Reply::Call { tool, arguments })
            }
            Step::Run(command) if tool == "exec_command" => Some(Reply::Call {
                tool,
                arguments: json!({"cmd": command}),
            }),
            Step::Run(command) => Some(Reply::Call {
                tool,
                arguments: json!({"command": command, "description": "A step"}),
            }),
        }
    }
}

fn events(all: &[Value]) -> String {
    let mut stream = String::new();
    for event in all {
        if let Some(name) = event["type"].as_str() {
            stream += &format!("event: {name}\n");
        }
        stream += &format!("data: {event}\n\n");
    }
    stream
}

fn anthropic(id: &str, reply: Reply) -> Vec<Value> {
    let [block, delta, reason] = match reply {
        Reply::Text(text) => [
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            json!("end_turn"),
        ],
        Reply::Call { tool, arguments } => [
            json!({"type": "tool_use", "id": id, "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            json!("tool_use"),
        ],
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 1});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(id: &str, reply: Reply) -> Vec<Value> {
    let item = match reply {
        Reply::Text(text) => {
            json!({"type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Call { tool, arguments } => {
            json!({"type": "function_call", "call_id": id, "name": tool, "arguments": arguments.to_string()})
        }
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 1, "total_tokens": 101});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn completion(id: &str, reply: Reply) -> Value {
    let choice = match reply {
        Reply::Text(text) => {
            json!({"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"})
        }
        Reply::Call { tool, arguments } => {
            let function = json!({"name": tool, "arguments": arguments.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            json!({"index": 0, "delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"})
        }
    };
    json!({"id": id, "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [choice]})
}

fn gemini(reply: Reply) -> Value {
    let part = match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call { tool, arguments } => {
            json!({"functionCall": {"name": tool, "args": arguments}})
        }
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 101},
    })
}
