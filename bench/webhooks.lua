-- Has wrk send what webhook_stream.py wrote, each once. Usage: wrk -t1 -s webhooks.lua URL -- FOLDER LINES-TO-SKIP
local templates, threads, next_line = {}, {}, nil
sent = 0

function setup(thread) table.insert(threads, thread) end

function init(arguments)
  for line in io.lines(arguments[1] .. "/templates") do
    table.insert(templates, { line:match("^(.-)\t(.-)\t(.-)\t(.*)$") })
  end
  -- Read as needed: with a large heap, Lua would keep and compare thousands of like requests.
  next_line = io.lines(arguments[1] .. "/webhooks")
  for _ = 1, tonumber(arguments[2]) do next_line() end
end

function request()
  sent = sent + 1
  local template, delivery, signature, serial, run = next_line():match("^(%d+) (%S+) (%x+) (%d+) (%d+)$")
  local event, before_run, after_run, rest = unpack(templates[tonumber(template)])
  if after_run == "" then run = "" end
  return "POST /webhook HTTP/1.1\r\nHost: " .. wrk.host .. "\r\nUser-Agent: GitHub-Hookshot/bench\r\nAccept: */*"
    .. "\r\nContent-Type: application/json\r\nX-GitHub-Event: " .. event .. "\r\nX-GitHub-Delivery: " .. delivery
    .. "\r\nX-GitHub-Hook-ID: 1\r\nX-GitHub-Hook-Installation-Target-ID: 1"
    .. "\r\nX-GitHub-Hook-Installation-Target-Type: integration\r\nX-Hub-Signature-256: sha256=" .. signature
    .. "\r\nContent-Length: " .. #before_run + #run + #after_run + #serial + #rest .. "\r\n\r\n"
    .. before_run .. run .. after_run .. serial .. rest
end

function done(summary, latency)
  local errors = summary.errors
  print(threads[1]:get("sent"), summary.requests, errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    summary.duration, latency:percentile(50), latency:percentile(99))
end
