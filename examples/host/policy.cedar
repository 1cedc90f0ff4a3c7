// A starter policy for a coding agent's own tools. Every effect of a call must be allowed, so `cat FILE`
// needs both the `run` of cat and the `read` of the file.

@id("host: read the workspace, and the sources of libraries")
permit (principal, action == Effect::Action::"read", resource == Server::"host")
when {
    context.input.path == "$WORKSPACE" ||
    context.input.path like "$WORKSPACE/*" ||
    context.input.path like "$HOME/.cargo/registry/*" ||
    context.input.path like "$HOME/.claude/plans/*" ||
    context.input.path like "$HOME/.rustup/toolchains/*" ||
    context.input.path like "$HOME/go/pkg/mod/*" ||
    context.input.path like "/usr/include/*" ||
    context.input.path like "/usr/share/doc/*"
};

// The exceptions are files that git, an editor, a shell or a client runs or obeys without being asked.
@id("host: change the workspace")
@disclose
permit (principal, action == Effect::Action::"write", resource == Server::"host")
when {
    context.input.path == "$WORKSPACE" ||
    context.input.path like "$WORKSPACE/*" ||
    context.input.path like "$HOME/.claude/plans/*"
}
unless {
    context.input.path like "*/.git" ||
    context.input.path like "*/.git/*" ||
    context.input.path like "*/.claude/settings*" ||
    context.input.path like "*/.codex*" ||
    context.input.path like "*/.cursor*" ||
    context.input.path like "*/.gemini*" ||
    context.input.path like "$WORKSPACE/.vscode*" ||
    context.input.path like "$WORKSPACE/.husky*" ||
    context.input.path like "$WORKSPACE/.github/workflows*" ||
    context.input.path like "*/.mcp.*" ||
    context.input.path like "*/.zkmcp.*" ||
    context.input.path like "*/.envrc"
};

// What these do to files is known from their words, and is judged by the rules for `read` and `write`.
@id("host: everyday programs")
permit (principal, action == Effect::Action::"run", resource == Server::"host")
when {
    [
        "[", "apply_patch", "awk", "basename", "cat", "cd", "cmp", "comm", "cp", "cut", "date", "diff", "dirname", "du",
        "echo", "false", "file", "find", "grep", "head", "jq", "ls", "mkdir", "mv", "nl", "printf", "pwd",
        "realpath", "rg", "rm", "rmdir", "sed", "seq", "sleep", "sort", "stat", "tail", "tee", "test",
        "timeout", "touch", "tr", "true", "uname", "uniq", "wc", "which"
    ].contains(context.input.program)
};

// Pushing, and whatever can throw work away, is left to a person. Git can print a secret that it tracks.
@id("host: git, on this machine")
permit (principal, action == Effect::Action::"run", resource == Server::"host")
when {
    [
        "git branch", "git branch --show-current", "git diff", "git log", "git ls-files", "git show",
        "git status"
    ].contains(context.input.command) ||
    context.input.command like "git add *" ||
    context.input.command like "git blame *" ||
    context.input.command like "git commit *" ||
    context.input.command like "git diff *" ||
    context.input.command like "git log *" ||
    context.input.command like "git ls-files *" ||
    context.input.command like "git rev-parse *" ||
    context.input.command like "git show *" ||
    context.input.command like "git status *"
};

// These run the project's own code, which the agent can edit. Remove the rule if that needs a person too.
@id("host: build and test")
permit (principal, action == Effect::Action::"run", resource == Server::"host")
when {
    ["jest", "pytest", "vitest"].contains(context.input.program) ||
    ["make", "make build", "make check", "make lint", "make test"].contains(context.input.command) ||
    [
        "cargo build", "cargo check", "cargo clippy", "cargo fmt", "cargo test", "go build", "go fmt",
        "go test", "go vet", "npm test", "npm run build", "npm run lint", "npm run test", "pnpm build",
        "pnpm test", "yarn build", "yarn test", "python -m pytest", "python3 -m pytest"
    ].contains(context.input.command) ||
    context.input.command like "cargo build *" ||
    context.input.command like "cargo check *" ||
    context.input.command like "cargo clippy *" ||
    context.input.command like "cargo fmt *" ||
    context.input.command like "cargo test *" ||
    context.input.command like "go build *" ||
    context.input.command like "go fmt *" ||
    context.input.command like "go test *" ||
    context.input.command like "go vet *" ||
    context.input.command like "npm test *" ||
    context.input.command like "npm run build *" ||
    context.input.command like "npm run lint *" ||
    context.input.command like "npm run test *" ||
    context.input.command like "pnpm build *" ||
    context.input.command like "pnpm test *" ||
    context.input.command like "yarn build *" ||
    context.input.command like "yarn test *" ||
    context.input.command like "python -m pytest *" ||
    context.input.command like "python3 -m pytest *"
};

// `prompted` is true when the client is about to ask the person at the keyboard.
@id("host: the rest needs a person")
permit (principal, action, resource == Server::"host")
when { context.approvals >= 1 || context.prompted };

// No approval overrides a `forbid`. The names are disclosed, so that a large folder takes only a few checks.
@id("host: no credentials")
@disclose
forbid (principal, action in [Effect::Action::"read", Effect::Action::"write"], resource == Server::"host")
when {
    context.input.path like "*/.env" ||
    context.input.path like "*/.env.*" ||
    context.input.path like "*/.git-credentials" ||
    context.input.path like "*/.netrc" ||
    context.input.path like "*/.pgpass" ||
    context.input.path like "*/.pypirc" ||
    context.input.path like "*/id_rsa*" ||
    context.input.path like "*/id_ecdsa*" ||
    context.input.path like "*/id_ed25519*" ||
    context.input.path like "*/.ssh/*" ||
    context.input.path like "*/.aws/*" ||
    context.input.path like "*/.gnupg/*" ||
    context.input.path like "$HOME/.azure/*" ||
    context.input.path like "$HOME/.cargo/credentials*" ||
    context.input.path like "$HOME/.claude/.credentials*" ||
    context.input.path like "$HOME/.codex/auth.json" ||
    context.input.path like "$HOME/.config/gcloud/*" ||
    context.input.path like "$HOME/.config/gh/*" ||
    context.input.path like "$HOME/.docker/config.json" ||
    context.input.path like "$HOME/.gemini/oauth_creds.json" ||
    context.input.path like "$HOME/.kube/*" ||
    context.input.path like "$HOME/.npmrc" ||
    context.input.path like "/etc/shadow" ||
    context.input.path like "/proc/*/environ"
}
unless {
    context.input.path like "*/.env.example" ||
    context.input.path like "*/.env.sample" ||
    context.input.path like "*/.env.template"
};

// Removing a folder writes every file in it, and packages come with such files, so only reading is forbidden.
@id("host: no private keys")
@disclose
forbid (principal, action == Effect::Action::"read", resource == Server::"host")
when {
    context.input.path like "*.key" ||
    context.input.path like "*.p12" ||
    context.input.path like "*.pem" ||
    context.input.path like "*.pfx"
};
