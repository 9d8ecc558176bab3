package redact

import (
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func streamed(set *Set, pieces ...string) string {
	var out []byte
	stream := Stream{Secrets: set, Emit: func(text []byte) { out = append(out, text...) }}
	for _, piece := range pieces {
		stream.Write([]byte(piece))
	}
	stream.End()
	return string(out)
}

func TestStreamHidesWhereverItIsCut(t *testing.T) {
	set := (*Set)(nil).With("sk_test_4eC39HqL", "sk_test_4eC39HqLyjWDarjt", "HqLyjW99overlap", "short", "line-one-1\nline-two-2")
	for text, want := range map[string]string{
		"a sk_test_4eC39HqL b\n":             "a *** b\n",
		"sk_test_4eC39HqLyjWDarjt":           "***",
		"sk_test_4eC39HqLyjW99overlap!":      "***!",
		"sk_test_4eC39HqLsk_test_4eC39HqL\n": "******\n",
		"short sk_test_other sk_":            "short sk_test_other sk_",
		"killed at sk_test_4eC3":             "killed at ***",
		"line-one-1\nline-two-2\n":           "***\n***\n",
	} {
		for cut := range len(text) {
			if got := streamed(set, text[:cut], text[cut:]); got != want {
				t.Errorf("%q cut at %d: got %q, want %q", text, cut, got, want)
			}
		}
		if got := streamed(set, strings.Split(text, "")...); got != want {
			t.Errorf("%q byte by byte: got %q, want %q", text, got, want)
		}
	}
}

func FuzzStreamLeavesNoSecret(f *testing.F) {
	f.Add("abababab", "babababababa", "xx", uint8(3))
	f.Fuzz(func(t *testing.T, first, second, filler string, size uint8) {
		set := (*Set)(nil).With(first, second)
		if set == nil || strings.Contains(first+second, "*") {
			return
		}
		var pieces []string
		for piece := range slices.Chunk([]byte(filler+first+second+filler+first+"\n"), int(size)+1) {
			pieces = append(pieces, string(piece))
		}
		got := streamed(set, pieces...)
		for _, secret := range set.secrets {
			if strings.Contains(got, secret) {
				t.Errorf("%q is in %q", secret, got)
			}
		}
	})
}

func TestStreamHidesAcrossATerminalsBreaks(t *testing.T) {
	const secret = "0123456789abcdefghijklm"
	for shown, want := range map[string]string{
		"key 012345\n6789abcdef\nghijklm ok\nend\n": "key *** ok\nend\n",
		"no secret.\n0123456789\nabcdefghij\nklm\n": "no secret.\n***\n",
		"the 7 0123\n456789abcd\nefghijklm.\n":      "the 7 ***.\n",
		"only 7 012\n3456789abc\ndefghijklm\nend":   "only 7 ***\nend",
		"alike: 012\n345 and so\n\nends in 01\n":    "alike: 012\n345 and so\n\nends in 01\n",
		"killed 012\n3456789abc\ndefghijk":          "killed ***",
		"012345678\n9abcdefgh\nijklm\n":             "012345678\n9abcdefgh\nijklm\n", // the program's own breaks
	} {
		for size := 1; size <= len(shown); size++ {
			var got []byte
			stream := Stream{Secrets: new(Set).With(secret), Width: 10, Emit: func(text []byte) { got = append(got, text...) }}
			for piece := range slices.Chunk([]byte(shown), size) {
				stream.Write(piece)
			}
			stream.End()
			if string(got) != want {
				t.Errorf("%q in pieces of %d became %q, want %q", shown, size, got, want)
			}
		}
	}
}

func TestBlankedKeepsOffsets(t *testing.T) {
	const text, want = "a sk_test_4eC39HqL b", "a **************** b"
	reader := (*Set)(nil).With("sk_test_4eC39HqL").Blanked(strings.NewReader(text))
	for start := range len(text) {
		got, err := io.ReadAll(io.NewSectionReader(reader, int64(start), 5))
		if err != nil || string(got) != want[start:min(start+5, len(want))] {
			t.Errorf("at %d: %q, %v", start, got, err)
		}
	}
}

func shown(secrets []string, text string) string {
	return string((*Set)(nil).With(secrets...).Hide([]byte(text)))
}

func TestWhichSettingsAreMasked(t *testing.T) {
	for setting, want := range map[string]string{
		"DEBUG=true": "", "PORT=3000": "", "NODE_ENV=development": "", "AWS_REGION=us-east-1": "", "APP_NAME=My Online Shop": "",
		"API_URL=https://api.example.com/v1": "", "DB_PASSWORD=postgres": "", "SSL_KEY=/etc/ssl/private/server.key": "",
		"DATABASE_URL=postgres://postgres:postgres@localhost:5432/app": "", "REGISTRY=http://localhost:4873/@scope/name": "",
		"MODEL=gpt-4o-20240806": "", "APP_NAME=MyShop24": "", "UPLOAD_LIMIT=10485760": "",
		"DB_DRIVER=psycopg2": "", "APP_DIR=/home/user1/shop": "", "API_URL=http://web01:8080": "", "AUTH_DRIVER=firebase": "", "COMPASS=northwest": "",
		"LICENCE=Xy7pQ-2mZ9a-K3kLq": "***", "URL=postgres://shopfront:shopfront@db/shopfront": "postgres://***@db/shopfront",
		"DBPASS=MyShop24": "***", "TOKEN_APP=MyShop24": "***", "APP=4eC39HqLyjWDarjtT1": "***",
		"PAY_KEY=sk_test_4eC39HqL": "***", "ANYTHING=4eC39HqLyjWD": "***", "DB_PASSWORD=correct-horse": "***", "PGPASSWORD=opensesame": "***",
		"HOOK=https://hooks.example.com/T0001/XoxB8aa71Kqz": "***", "AWS_SECRET=/K7MDENG/bPxRfiCY": "***",
		"DATABASE_URL=postgres://app:s3cr3t@db/app": "postgres://***@db/app",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if want == "" {
			want = value
		}
		if got := shown(InSetting(name, value), value); got != want {
			t.Errorf("%s: got %q, want %q", setting, got, want)
		}
	}
}

func TestAKeyWithinAValueIsMaskedAlone(t *testing.T) {
	const key = "sk_4eC39HqLyjWDarjtT1"
	for _, value := range []string{"old0old0old0," + key, "Bearer " + key, "${KEY:-" + key + "}", "“" + key + "”", `["` + key + `"]`} {
		if got := shown(InSetting("KEYS", value), key); got != Mark {
			t.Errorf("%s: got %q", value, got)
		}
	}
}

func TestWhichVariablesAreMasked(t *testing.T) {
	for name, want := range map[string]bool{
		"GITHUB_TOKEN": true, "AWS_SECRET_ACCESS_KEY": true, "npm_config__authToken": true, "MYSQL_PWD": true, "SENTRY_DSN": true, "apiKey": true,
		"PWD": false, "OLDPWD": false, "SSH_AUTH_SOCK": false, "GIT_AUTHOR_EMAIL": false, "KEYBOARD": false, "TOKEN_FILE": false,
		"GIT_CONFIG_KEY_0": false, "TOKENIZERS_PARALLELISM": false, "PATH": false, "GIT_ASKPASS": false,
	} {
		if got := InEnviron([]string{name + "=4eC39HqLyjWD"}) != nil; got != want {
			t.Errorf("%s: masked is %t", name, got)
		}
	}
}

func TestCredentialFiles(t *testing.T) {
	const secret = "4eC39HqLyjWDarjtT1zdp7dc"
	for name, text := range map[string]string{
		".npmrc":            "registry=https://registry.example.com/\n//registry.example.com/:_authToken=%s\n",
		".netrc":            "machine api.example.com login someone password %s\n",
		".pgpass":           "db.example.com:5432:shop:someone:%s\n",
		".vault-token":      "%s\n",
		"credentials":       "[default]\nregion = eu-central-1\naws_secret_access_key = %s\n",
		"id_ed25519":        "-----BEGIN OPENSSH PRIVATE KEY-----\n%s\n-----END OPENSSH PRIVATE KEY-----\n",
		"account.json":      `{"project_id": "shop-4711abc", "private_key": "-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----\n"}`,
		"terraform.tfstate": `{"id": "i-0abc123def456", "password": "%s"}`,
		"secrets.yml":       "production:\n  stripe: %s\n",
		"config":            "[http]\n\textraheader = AUTHORIZATION: basic %s\n",
	} {
		text = strings.Replace(text, "%s", secret, 1)
		if got, want := shown(InCredentials(name, text), text), strings.Replace(text, secret, Mark, 1); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestSecretsThatACommandGivesAway(t *testing.T) {
	for command, want := range map[string]string{
		"API_KEY=4eC39HqLyjWD make deploy":                 "API_KEY=*** make deploy",
		`curl -H "Authorization: Bearer 4eC39HqLyjWD" x`:   `curl -H "Authorization: Bearer ***" x`,
		"git clone https://me:4eC39HqLyjWD@example.com/r":  "git clone https://***@example.com/r",
		"TOKEN=$GITHUB_TOKEN git show 4eC39HqLyjWD:key.go": "TOKEN=$GITHUB_TOKEN git show 4eC39HqLyjWD:key.go",
	} {
		if got := shown(InCommand(command), command); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkStream(b *testing.B) {
	secrets := []string{"x1Y2z3W4"}
	for range 49 {
		secrets = append(secrets, "sk_test_"+rand.Text())
	}
	var log []byte
	for i := 0; len(log) < 64<<10; i++ {
		log = fmt.Appendf(log, "%08d INFO request served path=/api/orders/%d status=200\n", i, i*7919)
	}
	stream := Stream{Secrets: (*Set)(nil).With(secrets...), Emit: func([]byte) {}}
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		stream.Write(log)
	}
}

func FuzzCredentialsAreFoundInAnyText(f *testing.F) {
	f.Add(".netrc", "machine a password b\nurl = https://a:b@c/@d\n\"token\": \"x\\\"\"\n-----BEGIN PRIVATE KEY-----")
	f.Fuzz(func(t *testing.T, name, text string) {
		const secret = "4eC39HqLyjWDarjt"
		text += "\napi_token = " + secret + "\n"
		found := slices.Concat(InCredentials(name, text), InCommand(text), InSetting(name, text))
		if utf8.ValidString(text) && strings.Contains(shown(found, text), secret) {
			t.Errorf("the token shows in %q", text)
		}
	})
}

func TestASecretIsFoundAtEveryPlaceOfALongText(t *testing.T) {
	for size := KeyLength; size <= 2*widestWindow; size += 3 {
		secret := strings.Repeat("k3Y", size)[:size]
		set := (*Set)(nil).With(secret)
		for at := range 400 {
			before, after := strings.Repeat(".", at), strings.Repeat(".", 400-at)
			if got := string(set.Hide([]byte(before + secret + after))); got != before+Mark+after {
				t.Fatalf("a secret of %d bytes at %d gave %q", size, at, got)
			}
		}
	}
}
