@id("the assistant's own matters")
permit (principal == Agent::"default", action == firm::Action::"documents.read", resource)
when { ["matter-17", "matter-23"].contains(context.input.matter) };

@id("mail stays inside the firm")
permit (principal == Agent::"default", action == firm::Action::"email.send", resource)
when { context.input.address like "*@firm.example" && context.input.addresses <= 5 };

@id("small payments, court fees, and what a person approves, up to 10,000 a day")
permit (principal == Agent::"default", action == firm::Action::"payments.transfer", resource)
when { context.input.amount <= 4000 || context.input.payee == "district court" || context.approvals >= 1 }
when { context.usage.paid <= 10000 };

@id("large payments need two people")
@reason("Payments above 4,500 need two people, and one from finance")
forbid (principal, action == firm::Action::"payments.transfer", resource)
when { context.input.amount > 4500 }
unless { context.approvals >= 2 && context.approved_by.finance >= 1 };

@id("the workspace")
permit (principal, action in [Effect::Action::"read", Effect::Action::"write"], resource)
when { context.input.path like "$WORKSPACE/*" };

@id("everyday programs")
permit (principal, action == Effect::Action::"run", resource)
when { ["cat", "deploy", "grep"].contains(context.input.program) || context.prompted };

@id("queries")
permit (principal, action == Effect::Action::"sql", resource == Server::"db")
when { context.input.verb == "select" && context.input.table like "public.*" };

@id("no secrets")
@reason("Ask Ann for the settings")
forbid (principal, action == Effect::Action::"read", resource)
when { context.input.path like "*/.env" };

@id("no private keys")
@disclose
forbid (principal, action == Effect::Action::"read", resource)
when { context.input.path like "*.pem" };
