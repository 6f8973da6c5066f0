// The Temporal CLI that forman installs. To change the version, take each SHA-256 from conda-forge's repodata and from
// the release's checksums.txt. A platform that is not listed for a source is not installed from that source.

export const TEMPORAL_VERSION = '1.7.0';

export interface TemporalRelease {
  /** conda-forge's `temporalio-cli` package, and `bin/temporal` inside it. */
  conda?: { packageSha256: string; binarySha256: string };
  /** Temporal's own `.tar.gz`. */
  archive?: { url: string; sha256: string };
}

const describeArchive = (platform: string, sha256: string): TemporalRelease['archive'] => ({
  url: `https://github.com/temporalio/cli/releases/download/v${TEMPORAL_VERSION}/temporal_cli_${TEMPORAL_VERSION}_${platform}.tar.gz`,
  sha256,
});

const RELEASES: Record<string, TemporalRelease> = {
  'linux-x64': {
    conda: {
      packageSha256: 'e9f74c86435a94c29c3dd4118c68743d0e6ab871fb58a1413899a79a3b97eb72',
      binarySha256: '6f50bfc7e0de99f61d117af39d261cab9ae7bb8a900f629ef354de79854c0060',
    },
    archive: describeArchive('linux_amd64', '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed'),
  },
  'linux-arm64': {
    archive: describeArchive('linux_arm64', 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3'),
  },
  'darwin-x64': {
    archive: describeArchive('darwin_amd64', 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c'),
  },
  'darwin-arm64': {
    archive: describeArchive('darwin_arm64', '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda'),
  },
};

export const getPinnedRelease = (): TemporalRelease => RELEASES[`${process.platform}-${process.arch}`] ?? {};
