// Nothing outside /repo is ever changed.
permit (principal, action, resource);

forbid (principal, action in Class::Action::"change", resource)
unless { context.input.path like "/repo/*" };
