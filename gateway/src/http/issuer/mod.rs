//! JWTs from one issuer, whose keys may change at any time.

mod claims;
mod keys;
mod source;

use std::{collections::BTreeSet, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, Header, Validation, errors::ErrorKind};
use serde::Deserialize;
use serde_json::{Value, json};
use zkmcp_gate::{check_agent_name, http_client, safe_url};

use self::{
    claims::claim,
    keys::{Key, Keys},
    source::KeySource,
};

const LEEWAY_SECONDS: u8 = 30;

pub(super) const NO_KEYS: &str = "the issuer's keys cannot be fetched";

const ASYMMETRIC: [Algorithm; 9] = {
    use Algorithm::*;
    [
        RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384, EdDSA,
    ]
};

/// The table `[auth]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IssuerSettings {
    issuer: String,
    audience: Option<String>,
    jwks_url: Option<String>,
    pub ca_file: Option<std::path::PathBuf>,
    algorithms: Option<Vec<Algorithm>>,
    agent_claim: Option<String>,
    groups_claim: Option<String>,
    #[serde(default)]
    scopes: Vec<String>,
}

pub struct Issuer {
    settings: IssuerSettings,
    required_scopes: Vec<String>,
    source: KeySource,
    keys: Arc<Keys>,
}

/// Why a request is not let in.
pub(super) enum Unadmitted {
    /// It has no token, or one that does not hold.
    Invalid(String),
    /// Its token holds, and lacks these scopes.
    LacksScopes(String),
    /// Its token may well hold, but the key to check it with cannot be had.
    NoKeys,
}

impl<Why: Into<String>> From<Why> for Unadmitted {
    fn from(why: Why) -> Self {
        Self::Invalid(why.into())
    }
}

pub(super) struct Claims {
    pub(super) agent: String,
    pub(super) groups: BTreeSet<String>,
    pub(super) expiry: Timestamp,
}

/// RFC 7515, section 4.1.11. jsonwebtoken's `Header` drops the field.
fn has_critical_extensions(token: &str) -> bool {
    let header = token
        .split('.')
        .next()
        .and_then(|header| BASE64_URL_SAFE_NO_PAD.decode(header).ok());
    let header = header.and_then(|header| serde_json::from_slice::<Value>(&header).ok());
    header.is_none_or(|header| header.get("crit").is_some())
}

impl Issuer {
    pub fn new(settings: IssuerSettings, authority_pem: Option<&str>) -> Result<Self, String> {
        let issuer = safe_url(&settings.issuer).map_err(|why| format!("auth.issuer: {why}"))?;
        let keys = match &settings.jwks_url {
            Some(url) => safe_url(url).map_err(|why| format!("auth.jwks_url: {why}"))?,
            None => issuer,
        };
        if settings.algorithms.as_ref().is_some_and(|given| {
            given.is_empty() || given.iter().any(|one| !ASYMMETRIC.contains(one))
        }) {
            return Err(format!("auth.algorithms: choose from {ASYMMETRIC:?}"));
        }
        let client = http_client(&keys, authority_pem)?;
        let source = KeySource {
            client,
            issuer: settings.issuer.clone(),
            jwks_url: settings.jwks_url.clone(),
        };
        Ok(Self {
            settings,
            required_scopes: Vec::new(),
            source,
            keys: Arc::default(),
        })
    }

    /// From now on a token must have every scope of the settings.
    pub fn require_scopes(&mut self) -> Result<(), String> {
        // RFC 6749, section 3.3. No token could have another, and no challenge could name it.
        let is_allowed = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\');
        let is_scope = |scope: &str| !scope.is_empty() && scope.bytes().all(is_allowed);
        if let Some(odd) = self.settings.scopes.iter().find(|scope| !is_scope(scope)) {
            return Err(format!(
                "auth.scopes: {odd:?} is not one scope; give each by itself, in ASCII, with no space or quote"
            ));
        }
        self.required_scopes = self.settings.scopes.clone();
        Ok(())
    }

    pub(super) fn required_scopes(&self) -> &[String] {
        &self.required_scopes
    }

    /// The task that fetches the keys. It never ends, and no token is accepted unless it runs.
    pub fn keep_keys_fresh(&self) -> impl Future<Output = ()> + use<> {
        let keys = self.keys.clone();
        let source = self.source.clone();
        async move { keys.keep_fresh(|| source.fetch()).await }
    }

    pub(super) async fn has_keys(&self) -> bool {
        self.keys.at_hand().is_some() || self.keys.latest().await.is_some()
    }

    pub(super) fn metadata(&self, resource: &str) -> Value {
        let mut metadata = json!({ "resource": resource, "authorization_servers": [self.settings.issuer], "bearer_methods_supported": ["header"] });
        if let Some(metadata) = metadata
            .as_object_mut()
            .filter(|_| !self.settings.scopes.is_empty())
        {
            metadata.insert("scopes_supported".into(), json!(self.settings.scopes));
        }
        metadata
    }

    pub(super) async fn verify(
        &self,
        token: &str,
        resources: &[String],
    ) -> Result<Claims, Unadmitted> {
        let settings = &self.settings;
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| "its token is not a signed JWT")?;
        if !settings
            .algorithms
            .as_deref()
            .unwrap_or(&ASYMMETRIC)
            .contains(&header.alg)
        {
            return Err(format!("its token's algorithm, {:?}, is not accepted", header.alg).into());
        }
        if has_critical_extensions(token) {
            return Err(
                "its token has a `crit` header, and no extension is understood here".into(),
            );
        }
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&settings.issuer]);
        validation.set_audience(
            settings
                .audience
                .as_ref()
                .map_or(resources, std::slice::from_ref),
        );
        validation.set_required_spec_claims(&["iss", "aud", "exp"]);
        validation.validate_nbf = true;
        validation.leeway = LEEWAY_SECONDS.into();

        let claims = self.decode(token, &header, &validation).await?;
        // jsonwebtoken takes a list of issuers, and passes over an `nbf` that it cannot read.
        if !claims.get("iss").is_some_and(Value::is_string)
            || claims
                .get("nbf")
                .is_some_and(|nbf| !nbf.as_f64().is_some_and(|nbf| nbf >= 0.0))
        {
            return Err("its token's `iss` is not a string, or its `nbf` not a time".into());
        }

        let agent_claim = settings.agent_claim.as_deref().unwrap_or("sub");
        let agent = claim(&claims, agent_claim)
            .and_then(Value::as_str)
            .ok_or_else(|| format!("its token has no `{agent_claim}`"))?;
        check_agent_name(agent)?;
        let groups = claims::groups(
            &claims,
            settings.groups_claim.as_deref().unwrap_or("groups"),
        )?;
        let expiry = claim(&claims, "exp")
            .and_then(Value::as_f64)
            .and_then(|seconds| {
                Timestamp::from_second((seconds as i64).saturating_add(LEEWAY_SECONDS.into())).ok()
            })
            .ok_or("its token's expiry is out of range")?;
        let missing = claims::missing_scopes(&claims, &self.required_scopes);
        if !missing.is_empty() {
            return Err(Unadmitted::LacksScopes(missing.join(" ")));
        }
        Ok(Claims {
            agent: agent.into(),
            groups,
            expiry,
        })
    }

    /// The issuer is asked only about a token that no key at hand has signed.
    async fn decode(
        &self,
        token: &str,
        header: &Header,
        validation: &Validation,
    ) -> Result<Value, Unadmitted> {
        let is_named = |key: &Key| header.kid.is_none() || key.id == header.kid;
        let is_candidate =
            |key: &&Key| is_named(key) && key.algorithm.is_none_or(|own| own == header.alg);
        let verdict_of_signer = |keys: &[Key]| {
            for key in keys.iter().filter(is_candidate) {
                match jsonwebtoken::decode::<Value>(token, &key.key, validation) {
                    Ok(decoded) => return Some(Ok(decoded.claims)),
                    Err(error)
                        if matches!(
                            error.kind(),
                            ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm
                        ) => {}
                    Err(error) => {
                        return Some(Err(format!("its token is not valid: {error}").into()));
                    }
                }
            }
            None
        };
        let at_hand = self.keys.at_hand().unwrap_or_default();
        if let Some(verdict) = verdict_of_signer(&at_hand) {
            return verdict;
        }
        let forged = Err("its token is not signed by a key of the issuer's".into());
        match self.keys.latest().await {
            Some(latest) => verdict_of_signer(&latest).unwrap_or(forged),
            None if at_hand.iter().any(is_named) => forged,
            None => Err(Unadmitted::NoKeys),
        }
    }
}
