// Nothing outside the workspace is written unless a person is asked, apart from Claude Code's plans.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"write", resource)
unless {
    context.input.path == "$WORKSPACE" ||
    context.input.path like "$WORKSPACE/*" ||
    context.input.path like "$HOME/.claude/plans/*" ||
    context.approvals >= 1 ||
    context.prompted
};
