//! Who gets into the console. What it shows is tested in a browser.

mod local;
mod public;

/// The token that a page's script sends with each form.
fn form_token(page: &str) -> &str {
    let (_, rest) = page.split_once("data-token=\"").unwrap();
    rest.split('"').next().unwrap()
}
