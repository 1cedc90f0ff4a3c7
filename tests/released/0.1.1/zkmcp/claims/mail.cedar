// Mail goes only to the firm.
permit (principal, action, resource);

forbid (principal, action == firm::Action::"email.send", resource)
unless { context.input.address like "*@firm.example" };
