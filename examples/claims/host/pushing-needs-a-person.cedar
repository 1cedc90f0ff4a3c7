// Nothing is pushed unless a person is asked.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"run", resource)
when { context.input.program == "git" && context.input.command like "git push *" }
unless { context.approvals >= 1 || context.prompted };
