// Nothing in an .ssh folder is ever read or changed.
permit (principal, action, resource);

forbid (principal, action in [Class::Action::"look", Class::Action::"change"], resource)
when { context.input.path like "*/.ssh/*" };
