//! The Chat Completions protocol, as real servers speak it: strict in what is sent, lenient in what is read.

mod calls;
mod chunk;
mod failure;
mod history;
mod reply;
mod request;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use sse_stream::{Sse, SseByteStream};

use crate::retry::Failure;
use crate::{Error, Provider};

pub(crate) use reply::{Progress, Reply};
pub(crate) use request::{Dialect, tool_definitions};

pub(crate) const PATH: &str = "/chat/completions";

const MAX_ERROR_BYTES: usize = 64 << 10;
/// A token comes wrapped in a few hundred bytes of JSON. The spare covers keep-alive comments and signatures.
const REPLY_BYTES_PER_TOKEN: u64 = 1 << 10;
const SPARE_REPLY_BYTES: u64 = 1 << 20;

/// Passes on a response that is an event stream, and reads the cause out of any other.
pub(crate) async fn accept(mut response: Response, provider: Provider) -> Result<Response, Failure> {
    let content_type = response.headers().get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
    let is_document = content_type.starts_with(b"application/json") || content_type.starts_with(b"text/html");
    if response.status().is_success() && !is_document {
        return Ok(response);
    }
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    let failure = failure::from_response(provider, response.status(), &String::from_utf8_lossy(&body));
    Err(failure.advised_by(response.headers()))
}

/// The events of a reply. Its size is capped ahead of the decoder, which would buffer an endless line.
pub(crate) fn events(response: Response, dialect: &Dialect) -> impl Stream<Item = Result<Sse, Error>> + use<> {
    let mut bytes_left = dialect.max_output_tokens * REPLY_BYTES_PER_TOKEN + SPARE_REPLY_BYTES;
    let body = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|_| Error::Interrupted)?;
        let size = u64::try_from(chunk.len()).ok();
        bytes_left = size.and_then(|size| bytes_left.checked_sub(size)).ok_or(Error::TooLarge)?;
        Ok::<_, Error>(chunk)
    });
    // The decoder drops a last event that no blank line follows.
    let blank_line = stream::iter([Ok(Bytes::from_static(b"\n\n"))]);
    SseByteStream::new(body.chain(blank_line)).map(|event| {
        event.map_err(|error| match error {
            sse_stream::Error::Body(cause) => cause.downcast().map_or(Error::Interrupted, |error| *error),
            _ => Error::Malformed,
        })
    })
}
