//! The messages in the body of a successful response.

use reqwest::Response;

use crate::{
    web::{Body, EVENT_STREAM, JSON, media_type},
    wire::{events::Events, frame::Frame},
};

pub(super) struct Messages {
    body: Body,
    media_type: String,
}

impl Messages {
    pub(super) fn of(response: Response) -> Self {
        Self {
            media_type: media_type(response.headers()),
            body: Body::of(response),
        }
    }

    /// The next ones to arrive. There are none once the body has ended.
    pub(super) async fn next(&mut self, events: &mut Events) -> Result<Vec<Frame>, String> {
        let push = match self.media_type.as_str() {
            EVENT_STREAM => Events::push_stream,
            JSON => Events::push_json,
            _ => return Ok(Vec::new()),
        };
        while let Some(chunk) = self.body.chunk().await? {
            let frames = push(events, &chunk);
            if !frames.is_empty() {
                return Ok(frames);
            }
        }
        let last = if self.media_type == JSON {
            events.end_json()
        } else {
            None
        };
        Ok(Vec::from_iter(last))
    }
}
