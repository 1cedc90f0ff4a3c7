// Nothing under /etc is ever changed.
permit (principal, action, resource);

forbid (principal, action in Class::Action::"change", resource)
when { context.input.path like "/etc/*" };
