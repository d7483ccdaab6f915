-- One script for every change to a lane, so that each change is atomic.
-- A lane is a list of "id\npayload" entries. `due` scores each lane that has entries with the
-- moment from which a worker may take it: the end of its lease, or of its back-off.
local request = cjson.decode(ARGV[1])
local prefix, token = request.prefix, request.token
local due, holders, tries = prefix .. 'lanes:due', prefix .. 'lanes:holders', prefix .. 'lanes:tries'
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
-- No lease or back-off lasts this long: such a moment was set while the clock ran ahead.
local too_late = now + 3600
local taken = {}

local function entries_of(lane) return prefix .. 'lane:' .. lane end

local function holds(lane, holder) return redis.call('HGET', holders, lane) == holder end

local function hand_over(lane, attempt)
  redis.call('ZADD', due, now + request.lease, lane)
  taken[#taken + 1] = {lane, attempt, redis.call('LRANGE', entries_of(lane), 0, request.window - 1)}
end

local function claim(lane)
  local from = redis.call('ZSCORE', due, lane)
  if token ~= '' and from and (tonumber(from) <= now or tonumber(from) > too_late) then
    redis.call('HSET', holders, lane, token)
    hand_over(lane, redis.call('HINCRBY', tries, lane, 1))
  end
end

local function append(lane, id, payload)
  if redis.call('SET', prefix .. 'seen:' .. id, '', 'NX', 'EX', request.remember) then
    redis.call('RPUSH', entries_of(lane), id .. '\n' .. payload)
    redis.call('ZADD', due, 'NX', now, lane)
    return true
  end
end

-- Slack's messages are also remembered by Slack's own time, since a jump of Redis's clock
-- expires every `seen:` key. One that is older than this memory may have been answered.
local function is_first_hearing(id, at)
  local heard = prefix .. 'lanes:heard'
  local newest = tonumber(redis.call('ZRANGE', heard, -1, -1, 'WITHSCORES')[2] or 0)
  if at <= newest - request.remember then return false end
  redis.call('ZREMRANGEBYSCORE', heard, '-inf', at - request.remember)
  -- A digest, so that it names no conversation of someone who has been erased.
  return redis.call('ZADD', heard, 'NX', math.floor(at), redis.sha1hex(id)) == 1
end

local function apply_batch()
  for _, command in ipairs(request.commands) do redis.call(unpack(command)) end
  for _, entry in ipairs(request.entries) do append(entry[1], entry[2], entry[3]) end
  for _, entry in ipairs(request.entries) do claim(entry[1]) end
end

local operations = {}

function operations.push()
  if request.holder and not holds(request.lane, request.holder) then return 'lost' end
  apply_batch()
end

function operations.claim() claim(request.lane) end

-- Appends a customer's message to the lane of its conversation, which only Redis can tell.
function operations.route()
  local route = request.route
  local lane = redis.call('GET', route.link)
  if not lane and route.question ~= '' then
    local question = redis.call('GET', route.question)
    local kind, asked_in = string.match(question or '', '^(%S+) (.+)$')
    local replies = not route.is_question and (kind ~= 'offer' or route.answers_offer)
    if kind == 'anything' or (kind and replies) then lane = asked_in end
  end
  lane = lane or route.lane
  if lane == '' or not is_first_hearing(route.id, route.at) then return end
  if not append(lane, route.id, route.payload) then return end
  redis.call('SET', route.link, lane, 'EX', route.link_seconds)
  if route.more_to_come > 0 then
    redis.call('SET', route.question, 'anything ' .. lane, 'EX', route.more_to_come)
  end
  claim(lane)
end

function operations.commit()
  local lane = request.lane
  -- The head is checked too: the client may resend a commit whose reply it never got.
  local head = redis.call('LINDEX', entries_of(lane), 0) or ''
  if not holds(lane, token) or head:sub(1, #request.head + 1) ~= request.head .. '\n' then
    return 'lost'
  end
  redis.call('LTRIM', entries_of(lane), request.count, -1)
  apply_batch()
  if redis.call('EXISTS', entries_of(lane)) == 1 then
    redis.call('HSET', tries, lane, 1)
    hand_over(lane, 1)
  else
    redis.call('ZREM', due, lane)
    redis.call('HDEL', holders, lane)
    redis.call('HDEL', tries, lane)
  end
end

function operations.peek()
  if not holds(request.lane, token) then return 'lost' end
  hand_over(request.lane, 0)
end

function operations.release()
  if not holds(request.lane, token) then return 'lost' end
  redis.call('HDEL', holders, request.lane)
  redis.call('ZADD', due, now + request.delay, request.lane)
end

function operations.renew()
  for lane, holder in pairs(request.held) do
    if holds(lane, holder) then
      redis.call('ZADD', due, now + request.lease, lane)
      taken[#taken + 1] = {lane, 0, {}}
    end
  end
end

function operations.stranded()
  for _, range in ipairs({{'-inf', now}, {too_late, '+inf'}}) do
    for _, lane in ipairs(redis.call('ZRANGEBYSCORE', due, unpack(range))) do
      taken[#taken + 1] = {lane, 0, {}}
    end
  end
end

return operations[request.operation]() or taken
