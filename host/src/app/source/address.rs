//! Which network addresses may be fetched. Pure: nothing here touches the network.

use anyhow::{Context, Result};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use url::{Host, Url};

/// IANA's special-purpose IPv4 blocks that are not globally reachable, with multicast.
const SPECIAL_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // Azure's platform address looks public but is the machine's own host.
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

fn is_public_v4(address: Ipv4Addr) -> bool {
    !SPECIAL_V4.iter().any(|&(block, bits)| (address.to_bits() ^ u32::from_be_bytes(block)) >> (32 - bits) == 0)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            embedded(high, low)
        }
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        [first, ..] => first >> 13 == 1,
    }
}

pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

/// The operator's exceptions: hosts as they stand in a URL, each on one port or on any.
#[derive(Clone, Default)]
pub struct PrivateHosts(Vec<(Host, Option<u16>)>);

impl std::fmt::Display for PrivateHosts {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let entry = |(host, port): &(Host, Option<u16>)| port.map_or(host.to_string(), |port| format!("{host}:{port}"));
        f.write_str(&if self.0.is_empty() { "none".into() } else { Vec::from_iter(self.0.iter().map(entry)).join(",") })
    }
}

impl PrivateHosts {
    pub fn parse(list: &str) -> Result<Self> {
        let entry = |entry: &str| {
            let (host, port) = match entry.rsplit_once(':') {
                _ if let Ok(address) = entry.parse() => return Some((Host::Ipv6(address), None)),
                Some((host, port)) if !entry.ends_with(']') => (host, Some(port.parse().ok()?)),
                _ => (entry, None),
            };
            Some((Host::parse(host).ok().filter(|_| !host.contains('*'))?, port))
        };
        let entries = list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        entries
            .map(|text| entry(text).with_context(|| format!("{text:?} is not a host or host:port")))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn allows(&self, url: &Url) -> bool {
        let host = url.host().map(|host| host.to_owned());
        self.0.iter().any(|(allowed, port)| {
            Some(allowed) == host.as_ref() && (port.is_none() || *port == url.port_or_known_default())
        })
    }
}

/// Says whether the URL spells out an address that is not public. A name is judged when it is resolved.
pub fn names_private_address(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => !is_public_v4(address),
        Some(Host::Ipv6(address)) => !is_public_v6(address),
        _ => false,
    }
}

/// Says whether a name is of a kind that only a private network has, so that no look-up is needed to tell.
pub fn is_local_name(name: &str) -> bool {
    const ENDINGS: [&str; 7] = ["localhost", "local", "internal", "arpa", "lan", "corp", "localdomain"];
    name.trim_end_matches('.').rsplit_once('.').is_none_or(|(_, ending)| ENDINGS.contains(&ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(host: &str) -> Url {
        Url::parse(&format!("http://{host}/a.jpg")).unwrap()
    }

    #[test]
    fn every_spelling_of_a_private_address_is_refused() {
        let private = "127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0.0.0.0 0 10.1.2.3 172.31.255.255 192.168.0.1 169.254.169.254 \
            100.64.0.1 198.19.0.1 224.0.0.1 255.255.255.255 [::] [::1] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::7f00:1] [64:ff9b::a00:1] \
            [2002:7f00:1::] [2001::1] [2001:db8::1] [fc00::1] [fd00:ec2::254] [fe80::1] [fec0::1] [ff02::1]";
        for host in private.split_whitespace() {
            assert!(names_private_address(&url(host)), "{host}");
        }
        for host in
            ["1.1.1.1", "172.32.0.1", "100.128.0.1", "[2606:4700::1111]", "[::ffff:8.8.8.8]", "[64:ff9b::808:808]"]
        {
            assert!(!names_private_address(&url(host)), "{host}");
        }
    }

    #[test]
    fn names_of_private_networks_are_known_by_their_form() {
        let names = ["wiki", "wiki.", "a.localhost", "nas.local.", "db.internal", "local.example.com"];
        assert_eq!(names.map(is_local_name), [true, true, true, true, true, false]);
    }

    #[test]
    fn exceptions_match_whole_hosts_and_ports() {
        let hosts = PrivateHosts::parse("Photos.lan, 127.0.0.1:81,::1 ,[fd00::1]:80").unwrap();
        for (host, allowed) in [
            ("photos.lan:9", true),
            ("evil.photos.lan", false),
            ("127.0.0.1:81", true),
            ("127.0.0.1", false),
            ("[::1]:5", true),
            ("[fd00::1]", true),
        ] {
            assert_eq!(hosts.allows(&url(host)), allowed, "{host}");
        }
        assert!(PrivateHosts::parse("http://photos.lan").is_err());
    }
}
