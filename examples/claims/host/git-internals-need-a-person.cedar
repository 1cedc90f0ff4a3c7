// Git's own files, such as its hooks, are not written unless a person is asked.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"write", resource)
when { context.input.path like "*/.git/*" }
unless { context.approvals >= 1 || context.prompted };
