// A coding agent. $WORKSPACE is the repository in which its client was started.

@id("find the project")
permit (principal, action == files::Action::"list_allowed_directories", resource);

@id("look anywhere in the project")
permit (principal, action == Effect::Action::"read", resource == Server::"files")
when { context.input.path like "$WORKSPACE/*" };

@id("change only what is under src")
permit (principal, action == Effect::Action::"write", resource == Server::"files")
when { context.input.path like "$WORKSPACE/src/*" };

// This names no server, so it holds for every tool with effects, a shell too.
// A pattern with a wildcard at both ends cannot stay hidden, so it says @disclose.
@id("keep away from credentials")
@disclose
forbid (principal, action in [Effect::Action::"read", Effect::Action::"write"], resource)
when {
  (context.input.path like "*/.env*" && !(context.input.path like "*/.env.example")) ||
  context.input.path like "*.pem" ||
  context.input.path like "*/.ssh/*" ||
  context.input.path like "*/.ssh"
};
