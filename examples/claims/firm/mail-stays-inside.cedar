// Mail goes only to the firm, and to ten people at most.
permit (principal, action, resource);

forbid (principal, action == firm::Action::"email.send", resource)
unless { context.input.address like "*@firm.example" && context.input.addresses <= 10 };
