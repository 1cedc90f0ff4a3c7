//! Has `sqlparser` parse one statement, within a number of steps.
//!
//! It tries one reading and then another, and copies parts of the tree, with no bound of its own.
//! Its only hooks are a dialect's methods, so a dialect around the real one counts the steps.

use std::{any::TypeId, cell::Cell};

use sqlparser::{
    ast::{DataType, Expr, Statement},
    dialect::{Dialect as Grammar, MySqlDialect, PostgreSqlDialect, Precedence, SQLiteDialect},
    keywords::Keyword,
    parser::{Parser, ParserError},
    tokenizer::Token,
};

use super::{database::Dialect, limits};
use crate::TooLarge;

const STEPS_FOR_A_TOKEN: usize = 16;
/// For brackets, which are read again for each level that they have.
const SPARE_STEPS: usize = 100_000;

/// The parser for the statements of one text, which share its steps.
#[derive(Debug)]
pub(super) struct Metered {
    grammar: &'static dyn Grammar,
    steps_left: Cell<usize>,
    /// The token at which the parser last was.
    position: Cell<usize>,
}

impl Metered {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self {
            grammar: match dialect {
                Dialect::Postgres => &PostgreSqlDialect {},
                Dialect::Sqlite => &SQLiteDialect {},
                Dialect::Mysql => &MySqlDialect {},
            },
            steps_left: Cell::new(SPARE_STEPS),
            position: Cell::new(0),
        }
    }

    /// `None` if the tokens are not exactly one statement.
    pub(super) fn parse(&self, tokens: Vec<Token>) -> Result<Option<Statement>, TooLarge> {
        self.position.set(0);
        self.steps_left
            .update(|left| left + STEPS_FOR_A_TOKEN * tokens.len());
        let mut parser = Parser::new(self)
            .with_recursion_limit(limits::LEVELS)
            .with_tokens(tokens);
        let parsed = parser.parse_statement();
        let is_too_deep = matches!(parsed, Err(ParserError::RecursionLimitExceeded));
        if is_too_deep || self.steps_left.get() == 0 {
            return Err(TooLarge("the SQL is nested too deeply to parse".to_owned()));
        }
        let is_whole = parser.peek_token_ref().token == Token::EOF;
        Ok(parsed.ok().filter(|_| is_whole))
    }

    /// Gives the error that the parser does not try to get round, once no steps are left.
    fn spend<T>(&self, steps: usize) -> Option<Result<T, ParserError>> {
        let left = self.steps_left.get().saturating_sub(steps);
        self.steps_left.set(left);
        (left == 0).then_some(Err(ParserError::RecursionLimitExceeded))
    }

    fn step<T>(&self, parser: &Parser) -> Option<Result<T, ParserError>> {
        let position = parser.get_current_index();
        self.spend(1 + self.position.replace(position).abs_diff(position))
    }
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self, $($argument: $type),*) -> $result {
            self.grammar.$name($($argument),*)
        })*
    };
    ($($flag:ident)*) => {
        forward! { $($flag() -> bool;)* }
    };
}

impl Grammar for Metered {
    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        self.step(parser)
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        self.step(parser)
            .or_else(|| self.grammar.get_next_precedence(parser))
    }

    fn parse_infix(
        &self,
        parser: &mut Parser,
        left: &Expr,
        precedence: u8,
    ) -> Option<Result<Expr, ParserError>> {
        // For these operators a dialect copies all that is on their left.
        let copying = [Keyword::DIV, Keyword::GLOB, Keyword::MATCH, Keyword::REGEXP];
        let is_copied = copying.into_iter().any(|word| parser.peek_keyword(word));
        let steps = if is_copied { left.to_string().len() } else { 0 };
        self.spend(steps)
            .or_else(|| self.grammar.parse_infix(parser, left, precedence))
    }

    /// SQLite has it too.
    fn supports_cte_materialization(&self) -> bool {
        true
    }

    // What the three dialects override, for the statements that are read here. To miss one after an
    // upgrade makes some statements fail to parse.
    forward! {
        dialect() -> TypeId;
        between_low_bound_precedence() -> u8;
        is_column_alias(word: &Keyword, parser: &mut Parser) -> bool;
        is_custom_type_typed_string(word: Keyword, qualified: bool) -> bool;
        is_identifier_part(character: char) -> bool;
        is_identifier_start(character: char) -> bool;
        is_interval_qualifier(word: Keyword) -> bool;
        is_reserved_for_identifier(word: Keyword) -> bool;
        is_table_alias(word: &Keyword, parser: &mut Parser) -> bool;
        is_table_factor(word: &Keyword, parser: &mut Parser) -> bool;
        is_table_factor_alias(explicit: bool, word: &Keyword, parser: &mut Parser) -> bool;
        parse_data_type(parser: &mut Parser) -> Option<Result<DataType, ParserError>>;
        parse_statement(parser: &mut Parser) -> Option<Result<Statement, ParserError>>;
        prec_value(precedence: Precedence) -> u8;
        supports_string_literal_column_alias(explicit: bool) -> bool;
        supports_string_literal_table_alias(explicit: bool) -> bool;
    }

    forward! {
        allow_extract_custom allow_extract_single_quotes require_interval_qualifier
        supports_add_column_if_not_exists supports_aggregate_order_by_with_empty_args
        supports_alter_column_position supports_alter_column_type_using
        supports_array_typedef_with_brackets supports_asc_desc_in_column_definition
        supports_attach_partition_of supports_binary_kw_as_cast supports_bitwise_shift_operators
        supports_cast_empty_data_type_to_unspecified supports_comma_join_constraint
        supports_comma_separated_set_assignments supports_comma_separated_trim supports_comment_on
        supports_comparison_in_between_low_bound supports_constraint_keyword_without_name
        supports_create_index_with_clause supports_create_table_like_parenthesized
        supports_create_table_select supports_cross_join_constraint
        supports_data_type_signed_suffix supports_data_type_zerofill_suffix
        supports_detach_partition_of supports_double_ampersand_operator
        supports_double_eq_assignment supports_empty_projections supports_exclude_constraint
        supports_explain_with_utility_options supports_filter_during_aggregation
        supports_geometric_types supports_group_by_expr supports_group_by_with_modifier
        supports_in_empty_list supports_in_table_expression supports_indexed_by supports_insert_set
        supports_insert_table_alias supports_interval_options supports_is_operator
        supports_key_column_option supports_left_associative_joins_without_parens
        supports_limit_comma supports_match_against supports_named_fn_args_with_assignment_operator
        supports_named_fn_args_with_colon_operator supports_named_fn_args_with_expr_name
        supports_notnull_operator supports_order_by_using_operator
        supports_over_keyword_as_column_alias supports_parens_around_table_factor
        supports_select_modifiers supports_set_names supports_singular_value_keyword
        supports_sql_option_without_value supports_start_transaction_modifier
        supports_string_literal_column_names supports_string_literal_concatenation
        supports_table_hints supports_table_inheritance_markers supports_table_partitions
        supports_update_order_by supports_xml_expressions
    }
}
