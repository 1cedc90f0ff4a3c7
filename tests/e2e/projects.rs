//! A project's `.zkmcp.toml`.

use crate::{DENIED, site::Site};

#[test]
fn a_project_tightens_the_users_settings_and_even_a_flag() {
    let site = Site::open();
    site.configure("mode = \"warn\"");
    site.write(".git/HEAD", "");
    site.write("src/lib.rs", "");
    site.write(
        ".zkmcp.toml",
        "\u{feff}[servers.any]\r\n\r\nmode = \"strict\"\r\n",
    );
    let wire = site.wire(
        site.command("wrap --server any --mode audit")
            .current_dir(site.path("src")),
    );
    wire.refused("no", "{}", DENIED, "");
}

#[test]
fn a_key_that_would_loosen_a_setting_is_an_error_that_names_it() {
    let site = Site::open();
    site.configure(
        "pins = \"hide\"\n[servers.any]\nuntrusted = true\n[agents.a]\nneeds_delegation = true",
    );
    for (line, saying) in [
        ("mode = \"warn\"", "`mode` would loosen"),
        ("pins = \"taint\"", "`pins` would loosen"),
        ("scan = \"mark\"", "`scan` would loosen"),
        (
            "refuse_sampling = \"never\"",
            "`refuse_sampling` would loosen",
        ),
        (
            "servers.any.untrusted = false",
            "`servers.any.untrusted` would loosen",
        ),
        (
            "servers.any.allow_methods = [\"acme/run\"]",
            "`servers.any.allow_methods` would loosen",
        ),
        (
            "agents.a.needs_delegation = false",
            "`agents.a.needs_delegation` would loosen",
        ),
        (
            "agents.a.trusted_clients = [\"*\"]",
            "`agents.a.trusted_clients` would loosen",
        ),
        (
            "servers.any.command = [\"sh\"]",
            "`servers.any.command` is not among",
        ),
        (
            "agents.a.groups = [\"admins\"]",
            "`agents.a.groups` is not among",
        ),
        (
            "prover.url = \"https://prover.example\"",
            "`prover` is not among",
        ),
    ] {
        site.write(".zkmcp.toml", line);
        site.fails("wrap --server any -- true", 2, saying);
    }
}
