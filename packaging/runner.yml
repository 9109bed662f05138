# Copy this to /etc/paddock-runner/runner.yml, and the server's runner.token beside it. docs/runners.md has every key.
server: https://ci.example.org
token-file: runner.token
work: /var/lib/paddock-runner
