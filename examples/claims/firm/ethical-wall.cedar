// Nobody reads the documents of matter 42.
permit (principal, action, resource);

forbid (principal, action == firm::Action::"documents.read", resource)
when { context.input.matter == "matter-42" };
