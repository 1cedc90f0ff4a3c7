@id("the assistant's own matters")
permit (principal == Agent::"assistant", action == firm::Action::"documents.read", resource)
when { ["matter-17", "matter-23"].contains(context.input.matter) };

@id("mail stays inside the firm")
permit (principal == Agent::"assistant", action == firm::Action::"email.send", resource)
when { context.input.address like "*@firm.example" && context.input.addresses <= 5 };

@id("small payments, court fees, and what a person approves, up to 10,000 a day")
permit (principal == Agent::"assistant", action == firm::Action::"payments.transfer", resource)
when { context.input.amount <= 4000 || context.input.payee == "district court" || context.approvals >= 1 }
when { context.usage.paid <= 10000 };
