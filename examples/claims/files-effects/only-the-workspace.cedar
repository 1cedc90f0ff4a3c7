// Nothing outside the workspace is ever read or written.
permit (principal, action, resource);

forbid (principal, action in [Effect::Action::"read", Effect::Action::"write"], resource)
unless { context.input.path == "$WORKSPACE" || context.input.path like "$WORKSPACE/*" };
