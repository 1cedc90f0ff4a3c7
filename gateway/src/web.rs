//! The bodies of HTTP messages.

use std::io::{self, Write};

use axum::body::Bytes;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use reqwest::{
    Response,
    header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap},
};
use zkmcp_gate::root_cause;

pub(crate) const JSON: &str = "application/json";
pub(crate) const EVENT_STREAM: &str = "text/event-stream";

/// In lower case, and without its parameters.
pub(crate) fn media_type(headers: &HeaderMap) -> String {
    let given = headers
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    given
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}

/// A response's body. Some servers compress it although we ask them not to.
pub(crate) struct Body {
    response: Response,
    encoding: Encoding,
    /// What has arrived and is not yet decompressed.
    packed: Bytes,
}

enum Encoding {
    Identity,
    Gzip(Box<MultiGzDecoder<Vec<u8>>>),
    Deflate(Box<ZlibDecoder<Vec<u8>>>),
    Unknown,
}

impl Body {
    /// Deflate expands about a thousand times at most, so this much gives a chunk of about 1 MiB at most.
    const PACKED_STEP: usize = 1024;

    pub(crate) fn of(response: Response) -> Self {
        let name = response
            .headers()
            .get(CONTENT_ENCODING)
            .map(|name| name.as_bytes().to_ascii_lowercase());
        let encoding = match name.as_deref() {
            Some(b"gzip" | b"x-gzip") => Encoding::Gzip(Box::new(MultiGzDecoder::new(Vec::new()))),
            Some(b"deflate") => Encoding::Deflate(Box::new(ZlibDecoder::new(Vec::new()))),
            Some(b"br" | b"zstd" | b"compress") => Encoding::Unknown,
            // Some servers put a character set here, and clients take no notice.
            _ => Encoding::Identity,
        };
        Self {
            response,
            encoding,
            packed: Bytes::new(),
        }
    }

    /// The next piece, which may be empty, or `None` at the end.
    pub(crate) async fn chunk(&mut self) -> Result<Option<Bytes>, String> {
        if self.packed.is_empty() {
            let Some(chunk) = self.response.chunk().await.map_err(root_cause)? else {
                return Ok(None);
            };
            self.packed = chunk;
        }
        let unpacked = match &mut self.encoding {
            Encoding::Identity => return Ok(Some(std::mem::take(&mut self.packed))),
            Encoding::Unknown => {
                return Err(
                    "it compresses with other than gzip or deflate, though asked not to".into(),
                );
            }
            Encoding::Gzip(decoder) => {
                Self::step(decoder, &mut self.packed).map(|()| decoder.get_mut())
            }
            Encoding::Deflate(decoder) => {
                Self::step(decoder, &mut self.packed).map(|()| decoder.get_mut())
            }
        };
        let unpacked =
            unpacked.map_err(|error| format!("its body cannot be decompressed: {error}"))?;
        // Much can come of one chunk from the network, and other tasks must not wait for all of it.
        tokio::task::coop::consume_budget().await;
        Ok(Some(std::mem::take(unpacked).into()))
    }

    fn step(decoder: &mut impl Write, packed: &mut Bytes) -> io::Result<()> {
        decoder.write_all(&packed.split_to(packed.len().min(Self::PACKED_STEP)))?;
        decoder.flush()
    }
}

pub async fn read_body(response: Response, limit: usize) -> Result<Vec<u8>, String> {
    let mut chunks = Body::of(response);
    let mut body = Vec::new();
    while let Some(chunk) = chunks.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Err(format!(
                "its answer is larger than the limit of {} KiB",
                limit >> 10
            ));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use flate2::{
        Compression,
        write::{GzEncoder, ZlibEncoder},
    };

    use super::*;

    async fn read(encoding: &str, body: Vec<u8>, limit: usize) -> Result<Vec<u8>, String> {
        let response = axum::http::Response::builder().header(CONTENT_ENCODING, encoding);
        read_body(response.body(body).unwrap().into(), limit).await
    }

    #[tokio::test]
    async fn a_compressed_body_is_read_and_its_limit_holds_for_what_it_expands_to() {
        let text: String = (0..20_000).map(|number| format!("{number} ")).collect();
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        zlib.write_all(text.as_bytes()).unwrap();
        for (encoding, body) in [
            ("GZIP", gzip.finish().unwrap()),
            ("deflate", zlib.finish().unwrap()),
        ] {
            assert!(read(encoding, body.clone(), text.len()).await.unwrap() == text.as_bytes());
            assert!(
                read(encoding, body, text.len() - 1)
                    .await
                    .unwrap_err()
                    .contains("limit")
            );
        }
        assert!(
            read("gzip", text.into(), 1 << 20)
                .await
                .unwrap_err()
                .contains("decompressed")
        );
        assert!(
            read("br", vec![1], 1)
                .await
                .unwrap_err()
                .contains("gzip or deflate")
        );
    }
}
