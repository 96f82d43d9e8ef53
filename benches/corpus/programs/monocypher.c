/* Authenticated encryption, hashes, key exchange, signatures and a password hash with Monocypher. */
#include "common.h"
#include <monocypher-ed25519.h>

enum { SIZE = 1 << 20, ARGON2_BLOCKS = 8192 };

static void fill(uint8_t *bytes, size_t size) {
    while (size--) bytes[size] = next_random();
}

static void encrypt_and_hash(uint8_t *message) {
    uint8_t key[32], nonce[24], tag[16], hash[64];
    fill(key, sizeof key);
    fill(nonce, sizeof nonce);
    crypto_aead_lock(message, tag, key, nonce, NULL, 0, message, SIZE);
    crypto_blake2b(hash, sizeof hash, message, SIZE);
    mix_bytes(hash, sizeof hash);
    require(crypto_aead_unlock(message, tag, key, nonce, NULL, 0, message, SIZE) == 0);
    crypto_sha512(hash, message, SIZE);
    mix_bytes(hash, sizeof hash);
}

static void shake_hands(void) {
    uint8_t seed[32], peer[32], shared[32], secret_key[64], public_key[32], signature[64];
    fill(seed, sizeof seed);
    fill(peer, sizeof peer);
    crypto_x25519(shared, seed, peer);
    crypto_ed25519_key_pair(secret_key, public_key, seed);
    crypto_ed25519_sign(signature, secret_key, shared, sizeof shared);
    require(crypto_ed25519_check(signature, public_key, shared, sizeof shared) == 0);
    mix_bytes(signature, sizeof signature);
}

static void hash_password(void *work_area) {
    uint8_t password[16], salt[16], hash[64];
    fill(password, sizeof password);
    fill(salt, sizeof salt);
    crypto_argon2_config config = {CRYPTO_ARGON2_ID, ARGON2_BLOCKS, .nb_passes = 3, .nb_lanes = 1};
    crypto_argon2_inputs inputs = {password, salt, sizeof password, sizeof salt};
    crypto_argon2(hash, sizeof hash, work_area, config, inputs, crypto_argon2_no_extras);
    mix_bytes(hash, sizeof hash);
}

int main(int argc, char **argv) {
    int rounds = 2 * start(argc, argv);
    uint8_t *message = make_text(SIZE), *work_area = malloc(ARGON2_BLOCKS * 1024);
    while (rounds--) {
        for (int i = 0; i < 8; i++) encrypt_and_hash(message);
        for (int i = 0; i < 100; i++) shake_hands();
        hash_password(work_area);
    }
    return finish();
}
