//! An engine may know the position of a call or of a property, and yet not of a name, a pattern
//! or a thrown value. So what can fail in those places goes through a call to a helper.

use oxc_ast::ast::{
    Argument, ArrayExpressionElement, BinaryOperator, BindingPattern, BindingProperty,
    CallExpression, Expression, ForOfStatement, IdentifierReference, ImportExpression,
    NewExpression, ObjectProperty, Program, StaticMemberExpression, TSEnumDeclaration,
    TSInterfaceDeclaration, TSType, ThrowStatement, UnaryExpression, UnaryOperator,
    VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::{Scoping, SymbolFlags};
use oxc_span::{GetSpan, Span};

use crate::HELPERS;
use crate::edits::Edits;

pub fn place(program: &Program<'_>, scoping: &Scoping, edits: &mut Edits) {
    Landmarks { scoping, edits }.visit_program(program);
}

struct Landmarks<'e> {
    scoping: &'e Scoping,
    edits: &'e mut Edits,
}

impl Landmarks<'_> {
    fn wrap(&mut self, helper: &str, span: Span) {
        // The space parts it from a keyword, and the inner brackets keep `a, b` one argument.
        self.edits.before(span, format!(" {HELPERS}.{helper}(("));
        self.edits.after(span, "))");
    }

    /// Whether the name is undeclared, or may be read before its declaration has run.
    fn may_be_missing(&self, name: &IdentifierReference<'_>) -> bool {
        let reference = name.reference_id.get().map(|id| self.scoping.get_reference(id));
        match reference.and_then(|reference| reference.symbol_id()) {
            None => !matches!(name.name.as_str(), "undefined" | "NaN" | "Infinity" | "arguments"),
            Some(symbol) => {
                let lexical = SymbolFlags::BlockScopedVariable | SymbolFlags::Class;
                self.scoping.symbol_flags(symbol).intersects(lexical)
                    && name.span.start < self.scoping.symbol_span(symbol).start
            }
        }
    }

    /// Visits an operand that has its parent's position, or whose meaning a wrapper would change.
    fn visit_unless_name<'a>(&mut self, expression: &Expression<'a>) {
        if !matches!(expression.get_inner_expression(), Expression::Identifier(_)) {
            self.visit_expression(expression);
        }
    }
}

/// The helper that checks a value before `pattern` takes it apart.
fn check_for(pattern: &BindingPattern<'_>) -> Option<&'static str> {
    match pattern {
        BindingPattern::ObjectPattern(_) => Some("object"),
        BindingPattern::ArrayPattern(_) => Some("iterable"),
        _ => None,
    }
}

impl<'a> Visit<'a> for Landmarks<'_> {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let may_fail = match expression {
            Expression::Identifier(name) => self.may_be_missing(name),
            Expression::BinaryExpression(binary) => {
                // `#field in value` is another kind of node, so both sides are expressions.
                matches!(binary.operator, BinaryOperator::In | BinaryOperator::Instanceof)
                    || binary.left.is_big_int_literal()
                    || binary.right.is_big_int_literal()
            }
            _ => false,
        };
        if may_fail {
            self.wrap("at", expression.span());
        }
        walk::walk_expression(self, expression);
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        if let (true, Expression::Identifier(name)) = (property.shorthand, &property.value)
            && self.may_be_missing(name)
        {
            self.edits.before(property.span, format!("[\"{}\"]:", name.name));
        }
        walk::walk_object_property(self, property);
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        self.visit_unless_name(&member.object);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.visit_unless_name(&call.callee);
        self.visit_arguments(&call.arguments);
    }

    /// A call anywhere at the head of the callee would become the thing constructed.
    fn visit_new_expression(&mut self, new: &NewExpression<'a>) {
        self.visit_arguments(&new.arguments);
    }

    fn visit_unary_expression(&mut self, unary: &UnaryExpression<'a>) {
        match unary.operator {
            UnaryOperator::Typeof | UnaryOperator::Delete => {
                self.visit_unless_name(&unary.argument);
            }
            _ => self.visit_expression(&unary.argument),
        }
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        if let (Some(helper), Some(value)) = (check_for(&declarator.id), &declarator.init) {
            self.wrap(helper, value.span());
        }
        walk::walk_variable_declarator(self, declarator);
    }

    /// A nested pattern gets a default, which is reached only when its value is missing.
    fn visit_binding_property(&mut self, property: &BindingProperty<'a>) {
        if let Some(helper) = check_for(&property.value) {
            self.edits.after(property.value.span(), format!(" = {HELPERS}.{helper}()"));
        }
        walk::walk_binding_property(self, property);
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        if !statement.r#await {
            self.wrap("iterable", statement.right.span());
        }
        walk::walk_for_of_statement(self, statement);
    }

    fn visit_array_expression_element(&mut self, element: &ArrayExpressionElement<'a>) {
        if let ArrayExpressionElement::SpreadElement(spread) = element {
            self.wrap("iterable", spread.argument.span());
        }
        walk::walk_array_expression_element(self, element);
    }

    fn visit_argument(&mut self, argument: &Argument<'a>) {
        if let Argument::SpreadElement(spread) = argument {
            self.wrap("iterable", spread.argument.span());
        }
        walk::walk_argument(self, argument);
    }

    fn visit_throw_statement(&mut self, statement: &ThrowStatement<'a>) {
        self.wrap("thrown", statement.argument.span());
        walk::walk_throw_statement(self, statement);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.edits.replace(import.span, format!("{HELPERS}.import()"));
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_ts_interface_declaration(&mut self, _: &TSInterfaceDeclaration<'a>) {}

    fn visit_ts_enum_declaration(&mut self, _: &TSEnumDeclaration<'a>) {}
}
