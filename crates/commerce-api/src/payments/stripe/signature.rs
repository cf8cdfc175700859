//! The `Stripe-Signature` header of a webhook.

use aws_lc_rs::hmac;

const TOLERANCE_SECONDS: u64 = 300;

#[derive(Debug, PartialEq)]
pub enum Invalid {
    Unsigned,
    Mismatch,
    Stale,
}

/// The key is the secret's whole text. There are several `v1` while a secret is being replaced, and any may match.
pub fn verify(secret: &str, header: &str, body: &[u8], now: i64) -> Result<(), Invalid> {
    let values = |name| header.split(',').filter_map(move |part| part.trim().strip_prefix(name)?.strip_prefix('='));
    let signed_at: i64 = values("t").find_map(|time| time.parse().ok()).ok_or(Invalid::Unsigned)?;
    let mut expected = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()));
    expected.update(format!("{signed_at}.").as_bytes());
    expected.update(body);
    let expected = expected.sign();
    let matches = |given: Vec<u8>| aws_lc_rs::constant_time::verify_slices_are_equal(&given, expected.as_ref()).is_ok();
    if !values("v1").filter_map(|given| hex::decode(given).ok()).any(matches) {
        return Err(Invalid::Mismatch);
    }
    if now.abs_diff(signed_at) > TOLERANCE_SECONDS { Err(Invalid::Stale) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What Stripe's own SDK makes of this secret, time and body.
    const SIGNATURE: &str = "c89214b5b5da833daed6f0b8c5bb6bd58cea9022bd80ccc78230f3942d632925";
    const BODY: &[u8] = br#"{"id":"evt_1"}"#;
    const AT: i64 = 1_700_000_000;

    #[test]
    fn only_a_fresh_v1_signature_of_this_body_passes() {
        let header = format!("t={AT},v1={SIGNATURE}");
        assert_eq!(verify("whsec_test", &header, BODY, AT + 300), Ok(()));
        assert_eq!(verify("whsec_test", &format!("t={AT},v1=00,v0=zz,v1={SIGNATURE}"), BODY, AT), Ok(()));
        assert_eq!(verify("whsec_test", &header, BODY, AT + 301), Err(Invalid::Stale));
        assert_eq!(verify("test", &header, BODY, AT), Err(Invalid::Mismatch));
        assert_eq!(verify("whsec_test", &header, br#"{"id": "evt_1"}"#, AT), Err(Invalid::Mismatch));
        assert_eq!(verify("whsec_test", &format!("t={},v1={SIGNATURE}", AT + 1), BODY, AT), Err(Invalid::Mismatch));
        assert_eq!(verify("whsec_test", &format!("t={AT},v0={SIGNATURE}"), BODY, AT), Err(Invalid::Mismatch));
        assert_eq!(verify("whsec_test", &format!("v1={SIGNATURE}"), BODY, AT), Err(Invalid::Unsigned));
    }
}
