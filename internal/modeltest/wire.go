package modeltest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"
)

func (s *Server) anthropic(x *exchange) {
	refuse := func(status int, kind, message string) {
		x.Header().Set("Retry-After-Ms", "1")
		x.send(status, object{"type": "error", "error": object{"type": kind, "message": message}})
	}
	reply := x.reply
	// Claude Code and OpenCode speak the same API, and name their tools differently.
	name, path := func(tool string) string { return tool }, "file_path"
	if !x.offers("Read") {
		name, path = strings.ToLower, "filePath"
	}
	tool, input := "", ""
	switch {
	case reply.Fault == BadKey:
		refuse(http.StatusUnauthorized, "authentication_error", "invalid x-api-key")
		return
	case reply.Fault == UsageLimit:
		x.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		x.Header().Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(s.ResetAt.Unix()))
		x.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		x.Header().Set("Retry-After", fmt.Sprint(int(time.Until(s.ResetAt).Seconds())))
		x.send(http.StatusTooManyRequests, object{"type": "error", "error": object{"type": "rate_limit_error", "message": "This request would exceed your account's rate limit."}})
		return
	case reply.Fault == Overload:
		refuse(529, "overloaded_error", "Overloaded")
		return
	case reply.Run != "":
		tool, input = name("Bash"), encode(object{"command": reply.Run, "description": "run"})
	case reply.Write != "":
		tool, input = name("Write"), encode(object{path: reply.Write, "content": reply.Content})
	case reply.Read != "":
		tool, input = name("Read"), encode(object{path: reply.Read})
	case reply.Answer != "" && x.offers("StructuredOutput"):
		tool, input = "StructuredOutput", reply.Answer
	}
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": cmp.Or(reply.Say, reply.Answer)}, "end_turn"
	if tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + x.id, "name": tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": input}, "tool_use"
	}
	usage := object{"input_tokens": InputTokens - CachedTokens, "cache_read_input_tokens": CachedTokens, "cache_creation_input_tokens": 0, "output_tokens": 1}
	stop = cmp.Or(map[Fault]string{OutputLimit: "max_tokens", Refusal: "refusal"}[reply.Fault], stop)
	x.stream(
		object{"type": "message_start", "message": object{
			"id": "msg_" + x.id, "type": "message", "role": "assistant", "model": x.body["model"], "content": []object{}, "usage": usage,
		}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
	)
	if reply.Fault == Dropped {
		return
	}
	x.stream(
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}},
		object{"type": "message_stop"},
	)
}

func (s *Server) openAI(x *exchange) {
	reply := x.reply
	shell := func(command string) object {
		return object{"type": "function_call", "call_id": "call_" + x.id, "name": "exec_command", "arguments": encode(object{"cmd": command, "yield_time_ms": 30000})}
	}
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": cmp.Or(reply.Say, reply.Answer)}}}
	switch {
	case reply.Fault == BadKey:
		x.send(http.StatusUnauthorized, object{"error": object{"code": "invalid_api_key", "message": "Incorrect API key provided"}})
		return
	case reply.Fault == UsageLimit:
		x.send(http.StatusTooManyRequests, object{"error": object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": s.ResetAt.Unix()}})
		return
	case reply.Fault == Overload:
		x.send(http.StatusServiceUnavailable, object{"error": object{"code": "server_is_overloaded", "message": "The server is overloaded"}})
		return
	case reply.Run != "":
		item = shell(reply.Run)
	case reply.Read != "":
		item = shell("cat '" + reply.Read + "'")
	case reply.Write != "":
		lines := strings.ReplaceAll(strings.TrimSuffix(reply.Content, "\n"), "\n", "\n+")
		patch := "*** Begin Patch\n*** Add File: " + reply.Write + "\n+" + lines + "\n*** End Patch\n"
		item = object{"type": "custom_tool_call", "call_id": "call_" + x.id, "name": "apply_patch", "input": patch}
	}
	usage := object{
		"input_tokens": InputTokens, "input_tokens_details": object{"cached_tokens": CachedTokens},
		"output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}
	x.stream(
		object{"type": "response.created", "response": object{"id": "resp_" + x.id}},
		object{"type": "response.output_item.done", "item": item},
	)
	end, response := "response.completed", object{"id": "resp_" + x.id, "usage": usage}
	if reason := map[Fault]string{OutputLimit: "max_output_tokens", Refusal: "content_filter"}[reply.Fault]; reason != "" {
		end, response["incomplete_details"] = "response.incomplete", object{"reason": reason}
	}
	if reply.Fault != Dropped {
		x.stream(object{"type": end, "response": response})
	}
}

func (s *Server) gemini(x *exchange) {
	refuse := func(status int, name, message string, details ...object) {
		x.send(status, object{"error": object{"code": status, "status": name, "message": message, "details": append([]object{}, details...)}})
	}
	call := func(tool string, args object) object {
		return object{"functionCall": object{"name": tool, "args": args}}
	}
	reply := x.reply
	part := object{"text": cmp.Or(reply.Say, reply.Answer)}
	switch {
	case reply.Fault == BadKey:
		refuse(http.StatusUnauthorized, "UNAUTHENTICATED", "API key not valid")
		return
	case reply.Fault == UsageLimit:
		refuse(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED",
			fmt.Sprintf("You have exhausted your capacity on this model. Your quota will reset after %s.", time.Until(s.ResetAt).Round(time.Second)),
			object{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"})
		return
	case reply.Fault == Overload:
		refuse(http.StatusServiceUnavailable, "UNAVAILABLE", "The model is overloaded.")
		return
	case reply.Run != "":
		part = call("run_shell_command", object{"command": reply.Run, "description": "run"})
	case reply.Write != "":
		part = call("write_file", object{"file_path": reply.Write, "content": reply.Content})
	case reply.Read != "":
		part = call("read_file", object{"file_path": reply.Read})
	}
	candidate := object{"content": object{"role": "model", "parts": []object{part}}}
	if reply.Fault != Dropped {
		candidate["finishReason"] = cmp.Or(map[Fault]string{OutputLimit: "MAX_TOKENS", Refusal: "SAFETY"}[reply.Fault], "STOP")
	}
	response := object{
		"candidates": []object{candidate},
		"usageMetadata": object{
			"promptTokenCount": InputTokens, "cachedContentTokenCount": CachedTokens,
			"candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + OutputTokens,
		},
	}
	if strings.HasSuffix(x.path, ":streamGenerateContent") {
		x.stream(response)
	} else {
		x.send(http.StatusOK, response)
	}
}
