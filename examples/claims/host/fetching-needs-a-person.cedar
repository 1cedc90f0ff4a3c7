// Nothing is fetched unless a person is asked.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"fetch", resource)
unless { context.approvals >= 1 || context.prompted };
