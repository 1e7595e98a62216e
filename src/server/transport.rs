//! Carries messages between standard input and output and the service.
//!
//! tower-lsp has a loop of its own, but that one outlives `exit`, ends with success on a malformed message, dies with
//! a handler that panics, and drops whatever arrives while `initialize` is being answered.

use std::io;
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tower::Service;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_lsp::{ClientSocket, LspService};

use super::backend::Backend;
use super::framing;

/// How long requests that were sent before `exit` may still take.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

enum Incoming {
    /// A request or a notification.
    Call(Request),
    Response(Response),
    /// Holds the answer to it.
    Malformed(Response),
}

pub async fn serve(mut service: LspService<Backend>, socket: ClientSocket) -> ExitCode {
    let mut incoming = spawn_reader();
    let (mut outgoing, mut client_responses) = socket.split();
    let mut pending = FuturesUnordered::new();
    let mut status = ExitCode::FAILURE;
    loop {
        let written = tokio::select! {
            // Output first, so that no diagnostics wait in line while a later edit is applied.
            biased;
            Some(request) = outgoing.next() => send(Some(request)),
            Some(response) = pending.next() => send(response),
            message = incoming.recv() => match message {
                None => break,
                Some(Incoming::Call(request)) if request.method() == "exit" => break,
                Some(Incoming::Call(request)) => {
                    if request.method() == "shutdown" {
                        status = ExitCode::SUCCESS;
                    }
                    // The first poll applies the edit or takes the snapshot, so it must precede the next message.
                    let mut answer = Box::pin(call(&mut service, request));
                    match (&mut answer).now_or_never() {
                        Some(response) => send(response),
                        None => {
                            pending.push(answer);
                            Ok(())
                        }
                    }
                }
                Some(Incoming::Response(response)) => client_responses.send(response).await.map_err(io::Error::other),
                Some(Incoming::Malformed(response)) => send(Some(response)),
            },
        };
        if written.is_err() {
            return status;
        }
    }
    let _ = tokio::time::timeout(LAST_ANSWERS, pending.for_each(async |response| _ = send(response))).await;
    status
}

fn call(service: &mut LspService<Backend>, request: Request) -> impl Future<Output = Option<Response>> + use<> {
    let id = request.id().cloned();
    AssertUnwindSafe(service.call(request)).catch_unwind().map(|outcome| match outcome {
        // tower-lsp passes over every unknown method that starts with `$/`, but a request needs its answer.
        Ok(Ok(response)) => response.or(id.map(|id| Response::from_error(id, Error::method_not_found()))),
        Ok(Err(_)) | Err(_) => id.map(|id| Response::from_error(id, Error::internal_error())),
    })
}

fn send(message: Option<impl Serialize>) -> io::Result<()> {
    message.map_or(Ok(()), |message| framing::write(&mut io::stdout().lock(), &message))
}

/// Reads on a thread that never waits for the server, so that an editor that writes before it reads cannot deadlock.
fn spawn_reader() -> mpsc::UnboundedReceiver<Incoming> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            match framing::read(&mut input) {
                Ok(Some(body)) if sender.send(decode(&body)).is_ok() => {}
                Ok(_) => return,
                Err(error) => {
                    tracing::error!("cannot read from the editor: {error}");
                    return;
                }
            }
        }
    });
    receiver
}

fn decode(body: &[u8]) -> Incoming {
    let Ok(mut message) = serde_json::from_slice::<Value>(body) else {
        return Incoming::Malformed(Response::from_error(Id::Null, Error::parse_error()));
    };
    let id = message.get("id").and_then(|id| serde_json::from_value(id.clone()).ok()).unwrap_or(Id::Null);
    let decoded = match message.as_object_mut() {
        Some(fields) if fields.contains_key("method") => {
            // Clients spell "no parameters" as null or {} too, which tower-lsp refuses.
            if fields["method"] == "shutdown" {
                fields.remove("params");
            }
            serde_json::from_value(message).map(Incoming::Call)
        }
        _ => serde_json::from_value(message).map(Incoming::Response),
    };
    decoded.unwrap_or_else(|_| Incoming::Malformed(Response::from_error(id, Error::invalid_request())))
}
