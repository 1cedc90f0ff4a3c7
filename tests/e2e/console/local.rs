//! `zkmcp console`.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use super::form_token;
use crate::{
    approvals::{PAY, paying},
    assert_has,
    site::Site,
    web::Client,
};

#[test]
fn the_console_takes_one_browser_and_only_requests_from_its_own_page() {
    let site = Site::firm();
    site.fails("console --listen 0.0.0.0:0", 2, "only on loopback");
    let id = site.wrap("firm").held(PAY, paying(4500));
    let mut console = site.start(site.command("console").stdout(Stdio::piped()));
    let link = BufReader::new(console.child.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let (origin, entrance) = link.split_at(link.find("/enter").unwrap());
    let stranger = Client::new(origin);
    for refused in [
        stranger.at("/"),
        stranger.at("/enter/0x00"),
        stranger.at(entrance).with("host", "evil.example"),
    ] {
        assert_eq!(refused.get().status(), 403);
    }
    stranger.at(entrance).send("HEAD", "").response();
    let entered = stranger.at(entrance).get();
    let home = entered.header("location").unwrap();
    let cookie = entered.header("set-cookie").unwrap();
    assert_has(cookie, &format!("Path={home}; HttpOnly; SameSite=Lax"));
    assert_eq!(
        [entrance, home].map(|path| stranger.at(path).get().status()),
        [403; 2]
    );

    let browser = stranger.with("cookie", cookie.split(';').next().unwrap());
    let mut page = browser.at(home).get();
    assert_has(
        page.header("content-security-policy").unwrap(),
        "default-src 'none'",
    );
    let text = page.text();
    let token = form_token(&text);
    let form = browser
        .at(&format!("{home}deny"))
        .with("origin", origin)
        .with("x-csrf-token", token);
    let forgeries = [
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("origin", ""),
        ("x-csrf-token", "0x00"),
        ("x-csrf-token", ""),
        ("cookie", ""),
        ("host", "evil.example"),
    ];
    for (header, value) in forgeries {
        assert_eq!(
            form.with(header, value)
                .send("POST", &format!("id={id}"))
                .response()
                .status(),
            403,
            "{header}: {value}"
        );
    }
    assert_eq!(site.waiting().len(), 1);
    assert_eq!(
        form.send("POST", &format!("id={id}")).response().status(),
        200
    );
    assert!(site.waiting().is_empty());
}
